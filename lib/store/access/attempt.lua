-- Counts a try at the admin password. In: sender, correct. Out: the milliseconds still to wait, or 0
-- if the try counts. One that comes too early is not judged, and does not make the wait longer.
local Expiry = require('core/modules/expiry')

local FREE_TRIES, LONGEST_WAIT_MS = 5, 60000
-- Against guessing from many addresses. It spares those from which the admin has signed in.
local FREE_TRIES_OF_ALL, WAIT_OF_ALL_MS = 100, 5000
local FORGET_AFTER_MS, TRUST_FOR_MS = 900000, 30 * 86400000

local function waitLeft(ctx, key)
	return math.max(0, tonumber(redis.call('HGET', key, 'nextAt') or 0) - ctx.now)
end

local function noteWrong(ctx, key, freeTries, firstWaitMs, longestWaitMs)
	if not Expiry.isLive(ctx, key) then
		redis.call('DEL', key)
	end
	local over = redis.call('HINCRBY', key, 'count', 1) - freeTries
	if over >= 0 then
		local waitMs = math.min(firstWaitMs * 2 ^ math.min(over, 20), longestWaitMs)
		redis.call('HSET', key, 'nextAt', string.format('%d', ctx.now + waitMs))
	end
	Expiry.set(ctx, key, FORGET_AFTER_MS)
end

return function(ctx, request)
	local own, trusted = ctx.prefix .. 'wrong:' .. request.sender, ctx.prefix .. 'trusted:' .. request.sender
	local waitMs = math.max(waitLeft(ctx, own), not Expiry.isLive(ctx, trusted) and waitLeft(ctx, ctx.keys.wrong) or 0)
	if waitMs > 0 then
		return waitMs
	elseif request.correct then
		Expiry.remove(ctx, own)
		Expiry.set(ctx, trusted, TRUST_FOR_MS)
	else
		noteWrong(ctx, own, FREE_TRIES, 1000, LONGEST_WAIT_MS)
		noteWrong(ctx, ctx.keys.wrong, FREE_TRIES_OF_ALL, WAIT_OF_ALL_MS, WAIT_OF_ALL_MS)
	end
	return 0
end
