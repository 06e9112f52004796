#!lua flags=allow-oom
-- Creates a queue, unless one has that name.
-- In: what settings.lua takes. Out: { created, queue }.
--@include describe
--@include settings

return serve(function(request)
	local existing = findQueue(request.key)
	if existing then
		return { created = false, queue = describe(existing) }
	end
	local queue = wrapQueue('Q' .. call('HINCRBY', catalogKey, 'queueCount', 1), {
		key = request.key, createdAt = now, changedAt = now, epoch = '0', arrivals = 0, held = 0,
		completed = 0, failed = 0, handled = 0, handlingMs = 0,
	})
	call('HSETNX', catalogKey, 'format', FORMAT)
	call('HSET', keys.names, request.key, queue.id)
	call('HSET', keys.titles, queue.id, request.name)
	applySettings(queue, request, 'queue.create')
	return { created = true, queue = describe(queue) }
end)
