#!lua flags=allow-oom
-- Deletes a queue and its resources. Redis frees large keys in the background.
-- Out: the queue as it last was.
--@include describe
--@include settings

local QUEUE_KEYS = {
	'records', 'values', 'results', 'files', 'ready', 'waiting', 'resumed', 'active', 'completed', 'failed',
	'references', 'byReference', 'groups', 'turns', 'retrying', 'deferred', 'expiring', 'due', 'finished',
	'totals', 'failures',
}

return serveQueue(function(request, queue)
	local description, id = describe(queue), queue.id
	audit(request.actor, 'queue.delete', call('HGET', keys.titles, id), cjson.encode({ resources = description.counts.total }))
	for _, name in ipairs(QUEUE_KEYS) do
		call('UNLINK', queue.keys[name])
	end
	for name in pairs(queue.state.views or {}) do
		call('UNLINK', viewKey(queue, name))
	end
	-- There may be a million tags, so tidy.lua removes their indexes in pages.
	if queue.state.tagged then
		call('HSET', keys.trash, id, '0')
	end
	call('HDEL', keys.names, queue.state.key)
	for _, key in ipairs({ catalogKey, keys.titles, keys.about }) do
		call('HDEL', key, id)
	end
	openQueues[id] = false
	announce(queue)
	return description
end)
