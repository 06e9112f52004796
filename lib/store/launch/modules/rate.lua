-- A rate limit is { key, count, periodMs }, and holds for every period of that length.
local Expiry = require('core/modules/expiry')

local Rate = {}

-- More than one call can add.
local MAX_FORGOTTEN = 2000

function Rate.used(ctx, rate)
	return redis.call('ZCOUNT', ctx:launchKey('rate', rate.key), string.format('(%d', ctx.now - rate.periodMs), '+inf')
end

-- When a spent limit next has room. Nil while it has some.
function Rate.freeAt(ctx, rate)
	local limiting = tonumber(redis.call('ZRANGE', ctx:launchKey('rate', rate.key), -rate.count, -rate.count, 'WITHSCORES')[2])
	return limiting and limiting + rate.periodMs > ctx.now and limiting + rate.periodMs or nil
end

-- Call it after the take, whose total keeps the run's entries apart.
function Rate.spend(ctx, rate, run, count)
	local key, members = ctx:launchKey('rate', rate.key), {}
	for position = 1, count do
		members[#members + 1], members[#members + 2] = ctx.nowText, run.id .. run.taken - position
	end
	-- Those who share a limit may give different periods, so the longest decides what is kept.
	local period = math.max(rate.periodMs, -(tonumber(redis.call('ZSCORE', key, 'period')) or 0))
	redis.call('ZADD', key, string.format('%d', -period), 'period', unpack(members))
	local old = math.min(redis.call('ZCOUNT', key, '0', string.format('%d', ctx.now - period)), MAX_FORGOTTEN)
	if old > 0 then
		redis.call('ZREMRANGEBYRANK', key, 1, old)
	end
	Expiry.set(ctx, key, period)
end

return Rate
