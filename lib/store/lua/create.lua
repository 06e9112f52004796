-- Adds resources. With no allow-oom flag, a full Redis refuses it at its first write.
-- In: items. Out: { ids, duplicates }. Refuses: runEnded, queueFull.
--@include add-items
--@include audit
--@include runs

return serveQueue(function(request, queue)
	callingRun(request)
	requireRoom(queue, request.items)
	local first = queue.state.arrivals + 1
	local added = addItems(queue, request.items, request)
	local last = queue.state.arrivals
	if request.audited and last >= first then
		local details = { count = last - first + 1, firstId = queue.id .. '-' .. first, lastId = queue.id .. '-' .. last }
		auditResources(request, queue, 'resources.create', details)
	end
	return added
end)
