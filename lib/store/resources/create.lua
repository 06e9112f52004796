-- Adds resources.
-- In: items, repeatKey, and for a list of several pages, list { id, page, last, unconfirmed }.
-- Out: what items.lua returns. Refuses: runEnded, queueFull.
local Audit = require('access/modules/audit')
local Items = require('resources/modules/items')
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')

-- What the earlier pages of a list have done. A page is sent before the one ahead of it is
-- confirmed, and must not overtake that one.
local function openList(ctx, list)
	local key = ctx.prefix .. 'receipt:' .. list.id
	local stored = redis.call('GET', key)
	local soFar = stored and cjson.decode(stored) or {}
	if list.unconfirmed and soFar.page ~= list.page - 1 then
		return nil
	end
	soFar.page = list.page
	return soFar, key
end

-- A list has one entry in the audit log, which each page replaces with the total so far.
local function auditAdded(ctx, request, queue, soFar, first, count)
	if soFar.entry then
		redis.call('XDEL', ctx.keys.audit, soFar.entry)
	end
	soFar.count, soFar.firstId = (soFar.count or 0) + count, soFar.firstId or queue.id .. '-' .. first
	soFar.entry = Audit.addForResources(ctx, request, queue, 'resources.create', {
		count = soFar.count,
		firstId = soFar.firstId,
		lastId = queue.id .. '-' .. first + count - 1,
	})
end

return Queues.script(function(ctx, request, queue)
	Runs.calling(ctx, request)
	Items.requireRoom(queue, request.items)
	local list, soFar, listKey = request.list, nil, nil
	if list then
		soFar, listKey = openList(ctx, list)
		if not soFar then
			return false
		end
	end
	local added = Items.add(ctx, queue, request.items, request)
	if request.audited and added[3] > 0 then
		auditAdded(ctx, request, queue, soFar or {}, added[2], added[3])
	end
	if list then
		redis.call('SET', listKey, cjson.encode(soFar), 'EX', list.last and '1' or '3600')
	end
	return added
end)
