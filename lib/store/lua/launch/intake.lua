-- Turns a BullMQ job into a resource, once however often the job is delivered.
-- In: job, keepSeconds, items (one). Out: what add-items.lua returns. Refuses: queueFull.
--@include add-items

return serveQueue(function(request, queue)
	local key = launchKey('intake', request.job)
	local earlierResult = call('GET', key)
	if earlierResult then
		return cjson.decode(earlierResult)
	end
	requireRoom(queue, request.items)
	local added = addItems(queue, request.items, request)
	call('SET', key, cjson.encode(added), 'EX', request.keepSeconds)
	return added
end)
