-- Adds resources. It has no allow-oom flag, so a full Redis refuses it.
-- In: items, repeatKey, and for a list of several pages, list { id, page, last, unconfirmed }.
-- Out: what add-items.lua returns. Refuses: runEnded, queueFull, early.
--@resident
--@include add-items
--@include audit
--@include runs

-- What the earlier pages of a list have done. A page is sent before the one ahead of it is
-- confirmed, and must not overtake that one.
local function openList(list)
	local key = prefix .. 'receipt:' .. list.id
	local stored = call('GET', key)
	local soFar = stored and cjson.decode(stored) or {}
	if list.unconfirmed and soFar.page ~= list.page - 1 then
		refuse('early')
	end
	soFar.page = list.page
	return soFar, key
end

-- A list has one entry in the audit log, which each page replaces with the total so far.
local function auditAdded(request, queue, soFar, first, count)
	if soFar.entry then
		call('XDEL', keys.audit, soFar.entry)
	end
	soFar.count, soFar.firstId = (soFar.count or 0) + count, soFar.firstId or queue.id .. '-' .. first
	soFar.entry = auditResources(request, queue, 'resources.create', {
		count = soFar.count,
		firstId = soFar.firstId,
		lastId = queue.id .. '-' .. first + count - 1,
	})
end

return serveQueue(function(request, queue)
	callingRun(request)
	requireRoom(queue, request.items)
	local list, soFar, listKey = request.list, nil, nil
	if list then
		soFar, listKey = openList(list)
	end
	local added = addItems(queue, request.items, request)
	if request.audited and added[3] > 0 then
		auditAdded(request, queue, soFar or {}, added[2], added[3])
	end
	if list then
		call('SET', listKey, cjson.encode(soFar), 'EX', list.last and '1' or '3600')
	end
	return added
end)
