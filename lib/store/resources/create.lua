-- Adds resources.
-- In: items, repeatKey, and for a list of several pages, list { id, page, last, unconfirmed }.
-- Out: what items.lua returns. Refuses: runEnded, queueFull.
local Audit = require('access/modules/audit')
local Expiry = require('core/modules/expiry')
local Items = require('resources/modules/items')
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')

local LIST_MS = 3600000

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
local function auditAdded(ctx, request, queue, soFar, added)
	local _, first, count, _, mark = unpack(added)
	if soFar.entry then
		redis.call('XDEL', ctx.keys.audit, soFar.entry)
	end
	soFar.count, soFar.firstId = (soFar.count or 0) + count, soFar.firstId or queue.id .. '-' .. first .. mark
	soFar.entry = Audit.addForResources(ctx, request, queue, 'resources.create', {
		count = soFar.count,
		firstId = soFar.firstId,
		lastId = queue.id .. '-' .. first + count - 1 .. mark,
	})
end

local function auditReplaced(ctx, request, queue, others)
	local ids = {}
	for _, other in ipairs(others) do
		ids[#ids + 1] = other[3] == 'replaced' and other[2] or nil
	end
	if #ids > 0 then
		Audit.addForResources(ctx, request, queue, 'resources.replace', { ids = ids })
	end
end

return Queues.script(function(ctx, request, queue)
	Runs.calling(ctx, request)
	Items.requireRoom(queue, #request.items.references)
	local list, soFar, listKey = request.list, nil, nil
	if list then
		soFar, listKey = openList(ctx, list)
		if not soFar then
			return false
		end
	end
	local added = Items.add(ctx, queue, request.items, request)
	if request.audited and added[3] > 0 then
		auditAdded(ctx, request, queue, soFar or {}, added)
	end
	if request.audited and added[4] then
		auditReplaced(ctx, request, queue, added[4])
	end
	if list and list.last then
		Expiry.remove(ctx, listKey)
	elseif list then
		redis.call('SET', listKey, cjson.encode(soFar))
		Expiry.set(ctx, listKey, LIST_MS)
	end
	return added
end)
