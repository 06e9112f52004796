-- Times that may be missing.

local Times = {}

function Times.firstScore(key)
	return tonumber(redis.call('ZRANGE', key, '0', '0', 'WITHSCORES')[2])
end

function Times.earlier(first, second)
	return first and second and math.min(first, second) or first or second
end

-- Makes sure that the queue's timers are looked at by this time. The caller saves the queue.
function Times.wakeBy(queue, at)
	if not queue.state.timerAt or at < queue.state.timerAt then
		queue.state.timerAt, queue.gained = at, true
	end
end

-- Rounded up, so that a busy queue clears things away once a second and not at every call.
function Times.wholeSecond(at)
	return math.ceil(at / 1000) * 1000
end

return Times
