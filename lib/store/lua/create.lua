-- Adds resources. It has no allow-oom flag, so a full Redis refuses it.
-- In: items, and for a list of several pages, list { id, page, last, unconfirmed }.
-- Out: what add-items.lua returns. Refuses: runEnded, queueFull, early.
--@resident
--@include add-items
--@include audit
--@include runs

-- A page is sent before the one ahead of it is confirmed, and must not overtake that one.
local function keepOrder(list)
	local key = prefix .. 'receipt:' .. list.id
	if list.unconfirmed and tonumber(call('GET', key)) ~= list.page - 1 then
		refuse('early')
	end
	call('SET', key, list.page, 'EX', list.last and '1' or '3600')
end

return serveQueue(function(request, queue)
	callingRun(request)
	requireRoom(queue, request.items)
	if request.list then
		keepOrder(request.list)
	end
	local added = addItems(queue, request.items, request)
	local first, count = added[2], added[3]
	if request.audited and count > 0 then
		auditResources(request, queue, 'resources.create', {
			count = count,
			firstId = queue.id .. '-' .. first,
			lastId = queue.id .. '-' .. first + count - 1,
		})
	end
	return added
end)
