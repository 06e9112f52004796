-- Finds ready resources, at a cost that does not depend on what else is in the queue. A filter is
-- nil, { tag }, or { view, all, any, none, gathers }. One that gathers finds the first of each due group.
local Bursts = require('groups/modules/bursts')
local Keys = require('core/modules/keys')
local Ranked = require('search/modules/ranked')
local Times = require('core/modules/times')
local Views = require('resources/modules/views')

local Ready = {}

-- The filter as a view, if takes need one for it.
local function asView(queue, filter)
	if filter and filter.view then
		return filter
	end
	local tag = filter and filter.tag
	return queue.state.rotates and { view = tag and 'tag:' .. tag or 'all', all = { tag }, any = {}, none = {} }
end

local function idsOf(queue, filter, members)
	for position = 1, filter.gathers and #members or 0 do
		members[position] = Bursts.firstIdOf(queue, members[position])
	end
	return members
end

-- The IDs of the first `count` that are ready. The second result is true when asking again may find more.
function Ready.first(ctx, queue, filter, count)
	local view = asView(queue, filter)
	if view then
		return Views.read(ctx, queue, view, function(key, highest)
			return idsOf(queue, view, redis.call('ZRANGEBYSCORE', key, '-inf', highest, 'LIMIT', 0, count))
		end)
	end
	local tag, last = filter and filter.tag, string.format('%d', count - 1)
	local fresh, resumed = Keys.place(queue, 'ready', tag), Keys.place(queue, 'resumed', tag)
	if redis.call('EXISTS', resumed) == 0 then
		return redis.call('ZRANGE', fresh, '0', last)
	end
	return (Ranked.next({ { key = fresh }, { key = resumed } }, nil, count))
end

-- The IDs of up to `count` that are ready, from `position` (0 is the front, 1 the back) toward the front.
function Ready.from(ctx, queue, filter, position, count)
	local view = asView(queue, filter)
	local function read(key, highest)
		local last = math.ceil(redis.call('ZCOUNT', key, '-inf', highest) * position) - 1
		local members, backward = last < 0 and {} or redis.call('ZRANGE', key, math.max(0, last - count + 1), last), {}
		for at = #members, 1, -1 do
			backward[#backward + 1] = members[at]
		end
		return backward
	end
	return view and idsOf(queue, view, (Views.read(ctx, queue, view, read))) or read(Keys.place(queue, 'ready', filter and filter.tag), '+inf')
end

-- How many are ready. The second result is true when asking again may find more.
function Ready.count(ctx, queue, filter)
	if filter and filter.view then
		return Views.read(ctx, queue, filter, function(key, highest)
			return redis.call('ZCOUNT', key, '-inf', highest)
		end)
	end
	local tag = filter and filter.tag
	return redis.call('ZCARD', Keys.place(queue, 'ready', tag)) + redis.call('ZCARD', Keys.place(queue, 'resumed', tag))
end

-- How many resources wait for a time, and the first time at which one of them or a throttled group is due.
function Ready.findDelayed(queue)
	local retrying, deferred = queue.keys.retrying, queue.keys.deferred
	local nextDueAt = Times.earlier(Times.earlier(Times.firstScore(retrying), Times.firstScore(deferred)), Times.firstScore(queue.keys.throttled))
	return redis.call('ZCARD', retrying) + redis.call('ZCARD', deferred), nextDueAt
end

-- When something could become ready with no wake-up: a timer, or the end of a lease.
function Ready.nextRecheck(ctx, queue)
	return Times.earlier(queue.state.timerAt, queue.state.held > 0 and Times.firstScore(ctx.keys.leases) or nil)
end

return Ready
