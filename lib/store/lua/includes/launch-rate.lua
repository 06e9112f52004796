-- A rate limit is { key, count, periodMs }, and holds for every period of that length.
--@include serve

local function rateUsed(rate)
	return call('ZCOUNT', launchKey('rate', rate.key), string.format('(%d', now - rate.periodMs), '+inf')
end

-- When a spent limit next has room. Nil while it has some.
local function rateFreeAt(rate)
	local limiting = tonumber(call('ZRANGE', launchKey('rate', rate.key), -rate.count, -rate.count, 'WITHSCORES')[2])
	return limiting and limiting + rate.periodMs > now and limiting + rate.periodMs or nil
end

-- Call it after the take, whose total keeps the run's entries apart.
local function spendRate(rate, run, count)
	local key, members = launchKey('rate', rate.key), {}
	for position = 1, count do
		members[#members + 1], members[#members + 2] = nowText, run.id .. run.taken - position
	end
	-- Those who share a limit may give different periods, so the longest decides what is kept.
	local period = math.max(rate.periodMs, -(tonumber(call('ZSCORE', key, 'period')) or 0))
	call('ZADD', key, string.format('%d', -period), 'period', unpack(members))
	call('ZREMRANGEBYSCORE', key, '0', string.format('%d', now - period))
	call('PEXPIRE', key, string.format('%d', period))
end
