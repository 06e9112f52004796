-- Sets a pool, flag or blackout or, with no `stored`, deletes it.
-- In: kind, key, stored, expiresInMs, expected (what must be stored now, or '' for nothing).
-- Out: { existed, stored, used }, or one of { full }, { changed } and { expired }.
local Registry = require('launch/modules/registry')

local MAX_CONTROLS = 1000

local function hasExpired(ctx, flag)
	return (cjson.decode(flag).expiresAt or math.huge) <= ctx.now
end

local function hasRoom(ctx, kind, key)
	if kind == 'flag' and redis.call('HLEN', key) >= MAX_CONTROLS then
		local entries = redis.call('HGETALL', key)
		for position = 1, #entries, 2 do
			if hasExpired(ctx, entries[position + 1]) then
				redis.call('HDEL', key, entries[position])
			end
		end
	end
	return redis.call('HLEN', key) < MAX_CONTROLS
end

return function(ctx, request)
	local kind, stored, key = request.kind, request.stored, ctx:launchKey(request.kind .. 's')
	local before = redis.call('HGET', key, request.key)
	local existed = before and not (kind == 'flag' and hasExpired(ctx, before))
	if request.expected and request.expected ~= (existed and before or '') then
		return { changed = true, existed = existed }
	elseif stored and not before and not hasRoom(ctx, kind, key) then
		return { full = MAX_CONTROLS }
	end
	if stored and kind == 'flag' then
		local flag = cjson.decode(stored)
		flag.setAt, flag.expiresAt = ctx.now, request.expiresInMs and ctx.now + request.expiresInMs or flag.expiresAt
		stored = cjson.encode(flag)
		if hasExpired(ctx, stored) then
			return { expired = true }
		end
	end
	if stored then
		redis.call('HSET', key, request.key, stored)
	else
		redis.call('HDEL', key, request.key)
	end

	if kind == 'blackout' then
		Registry.revise(ctx)
	else
		ctx:publish('launch:' .. kind .. ':' .. request.key)
	end
	return {
		existed = existed,
		stored = stored,
		used = kind == 'pool' and redis.call('SCARD', ctx:launchKey('pool', request.key)) or nil,
	}
end
