-- Adds resources.
-- In: items, repeatKey, and for a list of several pages, list { id, page, last, unconfirmed }.
-- Out: what items.lua returns. Refuses: runEnded, queueFull, eventQueue.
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

-- A list has one entry of each action in the audit log, which each page replaces with the total so far.
local function audit(ctx, request, queue, soFar, action, count, firstId, lastId)
	if count == 0 then
		return
	end
	local total = soFar[action] or { count = 0, firstId = firstId }
	if total.entry then
		redis.call('XDEL', ctx.keys.audit, total.entry)
	end
	total.count, soFar[action] = total.count + count, total
	total.entry = Audit.addForResources(ctx, request, queue, action, { count = total.count, firstId = total.firstId, lastId = lastId })
end

local function auditPage(ctx, request, queue, soFar, added)
	local _, first, count, others, mark = unpack(added)
	audit(ctx, request, queue, soFar, 'resources.create', count, queue.id .. '-' .. first .. mark, queue.id .. '-' .. first + count - 1 .. mark)
	local replaced = 0
	for _, other in ipairs(others or {}) do
		replaced = replaced + (other[3] == 'replaced' and 1 or 0)
	end
	audit(ctx, request, queue, soFar, 'resources.replace', replaced)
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
	if request.audited then
		auditPage(ctx, request, queue, soFar or {}, added)
	end
	if list and list.last then
		Expiry.remove(ctx, listKey)
	elseif list then
		redis.call('SET', listKey, cjson.encode(soFar))
		Expiry.set(ctx, listKey, LIST_MS)
	end
	return added
end)
