-- How many more resources a group may hand out. It keeps three sorted sets of groups, by time:
--   pauses      when the pause that a Postpone has asked for ends
--   throttled   when a group that has work and no room gets some, or 0 if it is still to be settled
--   rateEnds    when the last of its `starts` leaves the rate's period, and they can go
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Times = require('core/modules/times')
local Writes = require('core/modules/writes')

local STAGES = Layout.groupStages
local ONE_AT_A_TIME = { parallel = 1 }

local Limits = {}

local function settingsOf(queue)
	return queue.state.groups or ONE_AT_A_TIME
end

-- Whether a group has nothing to settle once its next resource is ready, or has been taken. A record
-- marked `settlesGroup` for that reason saves reading the group again.
function Limits.isPlain(queue)
	local state = queue.state
	return not (state.groups or state.views or state.pausesGroups or queue.legacies)
end

local function startsAt(group, time)
	return group .. '\0' .. string.format('%014d', time)
end

local function endOf(start, rate)
	return start and string.match(start, '%z(%d+)') + rate.periodMs or nil
end

-- Returns the bounds of those that are left.
local function dropOldStarts(ctx, queue, group, rate)
	local from = '[' .. group .. '\0'
	ctx.budget = ctx.budget - 1 - redis.call('ZREMRANGEBYLEX', queue.keys.starts, from, '(' .. startsAt(group, ctx.now - rate.periodMs + 1)) / 100
	return from, Line.beyond(group)
end

local function rateRoom(ctx, line, rate)
	local key, from, to = line.queue.keys.starts, dropOldStarts(ctx, line.queue, line.group, rate)
	local used = redis.call('ZLEXCOUNT', key, from, to)
	-- More than the rate allows have started if it has been lowered since.
	local nextToEnd = used > 0 and redis.call('ZRANGEBYLEX', key, from, to, 'LIMIT', math.max(0, used - rate.count), 1)[1]
	return math.max(0, rate.count - used), endOf(nextToEnd, rate)
end

-- The room for the resource `nextId`. If that is less than the queue allows a group, also the
-- cause ('parallel', 'earlier', 'pause' or 'rate'), and for the last two when there will be more.
function Limits.room(ctx, line, nextId)
	local queue, settings = line.queue, settingsOf(line.queue)
	local room = settings.parallel - line:count(STAGES.held)
	if room <= 0 then
		return 0, 'parallel'
	end
	local pausedUntil = queue.state.pausesGroups and tonumber(redis.call('ZSCORE', queue.keys.pauses, line.group))
	if pausedUntil and pausedUntil > ctx.now then
		return 0, 'pause', pausedUntil
	elseif settings.parallel == 1 and Record.isOlder(line:first(STAGES.waiting), nextId) then
		return 0, 'earlier'
	elseif settings.rate then
		local left, opensAt = rateRoom(ctx, line, settings.rate)
		if left < room and opensAt then
			return left, 'rate', opensAt
		end
		room = math.min(room, left)
	end
	return room, 'parallel'
end

-- Sets when the group is to be settled again, or that it need not be.
function Limits.wakeAt(ctx, line, time)
	local queue = line.queue
	if time then
		redis.call('ZADD', queue.keys.throttled, time, line.group)
		Times.wakeBy(queue, time)
		Queues.save(ctx, queue)
	elseif queue.state.pausesGroups or settingsOf(queue).rate then
		redis.call('ZREM', queue.keys.throttled, line.group)
	end
end

-- Whether a run could have the resource now with no breach of its group's order and limits.
function Limits.isTurnOf(ctx, r)
	local stage = Record.isOpen(r) and Line.stageOf(r)
	local isOrdered = settingsOf(r.queue).parallel == 1
	if stage == STAGES.held or stage == STAGES.ready then
		return true
	elseif stage == STAGES.superseded or (stage == STAGES.queued and isOrdered) then
		return false
	end
	local line = Line.read(r.queue, r.extra.group)
	ctx.budget = ctx.budget - 1
	return not (isOrdered and Record.isOlder(line:first(STAGES.ready) or line:first(STAGES.queued), r.id))
		and Limits.room(ctx, line, r.id) > 0
end

-- Counts a resource that is being handed out toward its group's rate, and as its turn.
function Limits.noteStart(ctx, r)
	local queue, group, rate = r.queue, r.extra.group, settingsOf(r.queue).rate
	local legacy = Line.legacyOf(queue, group)
	if legacy then
		legacy.ticket = nil
	end
	if rate then
		local endsAt = Times.wholeSecond(ctx.now + rate.periodMs)
		Writes.buffer(ctx.additions, 'ZADD', queue.keys.starts, '0', startsAt(group, ctx.now) .. '\0' .. r.id .. ' ' .. r.version)
		Writes.buffer(ctx.additions, 'ZADD', queue.keys.rateEnds, endsAt, group)
		Times.wakeBy(queue, endsAt)
	end
end

-- Some are left if the period has been lengthened since.
function Limits.forgetStarts(ctx, queue, group)
	local rate = settingsOf(queue).rate
	local from, to = dropOldStarts(ctx, queue, group, rate)
	local endsAt = endOf(redis.call('ZREVRANGEBYLEX', queue.keys.starts, to, from, 'LIMIT', 0, 1)[1], rate)
	if endsAt then
		redis.call('ZADD', queue.keys.rateEnds, Times.wholeSecond(endsAt), group)
	end
end

return Limits
