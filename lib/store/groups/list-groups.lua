-- A page of the groups that have open resources, in text order.
-- In: after, startsWith, limit. Out: { groups, more }; see groups.ts.
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Limits = require('groups/modules/limits')
local Line = require('groups/modules/line')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')

local STAGES = Layout.groupStages

-- When a trigger that takes whole groups will find it due, if that is still to come.
local function gatheredAt(ctx, line)
	local earliest
	for name, view in pairs(line.queue.state.views or {}) do
		local isInUse = view.gathers and ctx.now - view.usedAt < 180000
		local at = isInUse and tonumber(redis.call('ZSCORE', Keys.view(line.queue, name), line.group .. '\0'))
		ctx.budget = ctx.budget - (isInUse and 0.5 or 0)
		earliest = at and math.min(at, earliest or at) or earliest
	end
	return earliest and earliest > ctx.now and earliest or nil
end

local function whyWaiting(line, id)
	local extra = Load.one(line.queue, id).extra
	return extra.aside or extra.notBefore and 'delay' or extra.awaits and 'reference' or 'lock', extra.notBefore
end

local function findObstacle(ctx, line)
	local queue, queuedId, waitingId = line.queue, line:first(STAGES.queued), line:first(STAGES.waiting)
	local pausedUntil = tonumber(redis.call('ZSCORE', queue.keys.pauses, line.group))
	if pausedUntil then
		return 'pause', pausedUntil
	elseif line:first(STAGES.ready) and Queues.isPaused(ctx, queue) then
		return 'queuePause', not queue.state.paused and queue.state.pausedUntil or nil
	elseif line:first(STAGES.ready) then
		local at = gatheredAt(ctx, line)
		return at and 'quiet' or 'run', at
	end
	local _, cause, at = Limits.room(ctx, line, queuedId)
	if queuedId and cause ~= 'earlier' then
		return cause, at
	elseif waitingId then
		return whyWaiting(line, waitingId)
	end
end

local function describe(ctx, line)
	local group, oldestId = { name = line.group, open = 0 }, nil
	for name, stage in pairs(STAGES) do
		group[name] = line:count(stage)
		group.open = group.open + group[name]
		oldestId = Record.isOlder(line:first(stage), oldestId) and line:first(stage) or oldestId
	end
	local oldest = Load.one(line.queue, oldestId)
	group.oldestAt, group.waitsFor, group.waitsUntil = Record.createdAt(oldest), findObstacle(ctx, line)
	ctx.budget = ctx.budget - 4 - #oldest.raw / Load.RECORD_BYTES_PER_UNIT
	return group
end

return Queues.script(function(ctx, request, queue)
	local prefix, groups = request.startsWith, {}
	local name = Line.nextGroup(queue, request.after and Line.beyond(request.after) or '[' .. prefix)
	while name and string.sub(name, 1, #prefix) == prefix do
		if #groups == request.limit or (groups[1] and ctx:isOverBudget()) then
			return { groups = groups, more = true }
		end
		groups[#groups + 1] = describe(ctx, Line.read(queue, name))
		name = Line.nextGroup(queue, Line.beyond(name))
	end
	return { groups = groups }
end)
