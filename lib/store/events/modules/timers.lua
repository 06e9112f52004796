-- The events that only time causes. `state.overdueAfter` is the Due By up to which resources have been
-- announced, and `overdueId` the last of them if there may be more with that very time.
local Describe = require('queues/modules/describe')
local Raise = require('events/modules/raise')
local Records = require('core/modules/records')
local Times = require('core/modules/times')

local EventTimers = {}

local PAGE = 100
local LONGEST_RECHECK_MS = 5000

-- How many in `due` have been announced. The last of them may have left it since.
local function countAnnounced(queue)
	local state, key = queue.state, queue.keys.due
	if not state.overdueId then
		return redis.call('ZCOUNT', key, '-inf', state.overdueAfter)
	end
	local score = redis.call('ZSCORE', key, state.overdueId)
	redis.call('ZADD', key, state.overdueAfter, state.overdueId)
	local before = redis.call('ZRANK', key, state.overdueId)
	if score then
		redis.call('ZADD', key, score, state.overdueId)
	else
		redis.call('ZREM', key, state.overdueId)
	end
	return before + (tonumber(score) == state.overdueAfter and 1 or 0)
end

local function announceOverdue(ctx, queue)
	local state, first = queue.state, countAnnounced(queue)
	local last, done = redis.call('ZCOUNT', queue.keys.due, '-inf', ctx.nowText) - 1, 0
	local ids = first <= last and redis.call('ZRANGE', queue.keys.due, first, math.min(last, first + PAGE - 1)) or {}
	for position, r in Records.each(ctx, queue, ids) do
		Raise.about(ctx, r, 'overdue')
		state.overdueAfter, state.overdueId, done = r.extra.dueBy, r.id, position
	end
	if first + done <= last then
		return ctx.now
	end
	state.overdueAfter, state.overdueId = math.max(state.overdueAfter, ctx.now), nil
	return tonumber(redis.call('ZRANGEBYSCORE', queue.keys.due, '(' .. ctx.nowText, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2])
end

local function checkAge(ctx, queue, id, limitMs)
	local oldestAt = Describe.oldestReadyAt(queue)
	local isAbove = oldestAt ~= nil and ctx.now - oldestAt >= limitMs
	Raise.onCrossing(ctx, queue, id, 'backlogAge', isAbove, string.format('The oldest ready resource has waited for %d s', (ctx.now - (oldestAt or 0)) / 1000))
	return math.min(not isAbove and (oldestAt or ctx.now) + limitMs or math.huge, ctx.now + math.min(limitMs, LONGEST_RECHECK_MS))
end

-- Returns when to call it again.
function EventTimers.processDue(ctx, queue)
	local nextAt = queue.state.overdueAfter and announceOverdue(ctx, queue)
	for id, listener in pairs(queue.state.listeners) do
		nextAt = Times.earlier(nextAt, listener.backlogAgeMs and checkAge(ctx, queue, id, listener.backlogAgeMs))
	end
	Records.commit(ctx)
	return nextAt
end

return EventTimers
