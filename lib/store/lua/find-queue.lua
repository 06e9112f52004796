#!lua flags=allow-oom
-- In: key, a name in folded case. Out: { queue } or, if there is none, { names } of all queues.
--@safe-to-repeat
--@include queues

return serve(function(request)
	local queue = request.key and findQueue(request.key)
	if not queue then
		return { names = call('HVALS', keys.titles) }
	end
	return { queue = { id = queue.id, revision = queue.state.revision, about = call('HGET', keys.about, queue.id) } }
end)
