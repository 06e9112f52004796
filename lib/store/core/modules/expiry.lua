-- Keys that are kept for a time. Redis's own expiry is never used, because a full Redis with a
-- `volatile-*` policy throws such keys away, and receipts and rate limits would go with them.
-- A key may outlast its time. Where that matters, ask `isLive`.
local Expiry = {}

local function nameOf(ctx, key)
	return string.sub(key, #ctx.prefix + 1)
end

-- Returns true if more may be due.
function Expiry.sweep(ctx, limit)
	local names = redis.call('ZRANGEBYSCORE', ctx.keys.expiries, '-inf', ctx.nowText, 'LIMIT', 0, limit)
	for _, name in ipairs(names) do
		Expiry.remove(ctx, ctx.prefix .. name)
	end
	return #names == limit
end

-- Each new key clears away two old ones, so that they stay few even with no housekeeping.
function Expiry.set(ctx, key, inMs)
	if redis.call('ZADD', ctx.keys.expiries, string.format('%d', ctx.now + inMs), nameOf(ctx, key)) == 1 then
		Expiry.sweep(ctx, 2)
	end
end

function Expiry.keep(ctx, key)
	redis.call('ZREM', ctx.keys.expiries, nameOf(ctx, key))
end

function Expiry.remove(ctx, key)
	redis.call('UNLINK', key)
	Expiry.keep(ctx, key)
end

function Expiry.isLive(ctx, key)
	return (tonumber(redis.call('ZSCORE', ctx.keys.expiries, nameOf(ctx, key))) or 0) > ctx.now
end

return Expiry
