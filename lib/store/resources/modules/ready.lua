-- Finds ready resources, at a cost that does not depend on what else is in the queue. A filter is
-- nil, { tag }, or { view, all, any, none }.
local Keys = require('core/modules/keys')
local Ranked = require('search/modules/ranked')
local Times = require('core/modules/times')
local Views = require('resources/modules/views')

local Ready = {}

-- The IDs of the first `count` that are ready. The second result is true when asking again may find more.
function Ready.first(ctx, queue, filter, count)
	if filter and filter.view then
		return Views.read(ctx, queue, filter, 'ZRANGEBYSCORE', 'LIMIT', 0, count)
	end
	local tag, last = filter and filter.tag, string.format('%d', count - 1)
	local fresh, resumed = Keys.place(queue, 'ready', tag), Keys.place(queue, 'resumed', tag)
	if redis.call('EXISTS', resumed) == 0 then
		return redis.call('ZRANGE', fresh, '0', last)
	end
	return (Ranked.next({ { key = fresh }, { key = resumed } }, nil, count))
end

-- The IDs of up to `count` that are ready, from `position` (0 is the front, 1 the back) toward the front.
function Ready.from(queue, filter, position, count)
	local key = filter and filter.view and Keys.view(queue, filter.view) or Keys.place(queue, 'ready', filter and filter.tag)
	local skipped = math.floor(redis.call('ZCARD', key) * (1 - position))
	return redis.call('ZRANGE', key, skipped, skipped + count - 1, 'REV')
end

-- How many are ready. The second result is true when asking again may find more.
function Ready.count(ctx, queue, filter)
	if filter and filter.view then
		return Views.read(ctx, queue, filter, 'ZCOUNT')
	end
	local tag = filter and filter.tag
	return redis.call('ZCARD', Keys.place(queue, 'ready', tag)) + redis.call('ZCARD', Keys.place(queue, 'resumed', tag))
end

-- How many resources wait for a time, and the first of those times.
function Ready.findDelayed(queue)
	local retrying, deferred = queue.keys.retrying, queue.keys.deferred
	return redis.call('ZCARD', retrying) + redis.call('ZCARD', deferred), Times.earlier(Times.firstScore(retrying), Times.firstScore(deferred))
end

-- When something could become ready with no wake-up: a timer, or the end of a lease.
function Ready.nextRecheck(ctx, queue)
	return Times.earlier(queue.state.timerAt, queue.state.held > 0 and Times.firstScore(ctx.keys.leases) or nil)
end

return Ready
