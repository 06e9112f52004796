-- In: keyHash or sessionHash. Out: { known, key }. The admin's session has no key.
local Expiry = require('core/modules/expiry')

return function(ctx, request)
	local session = request.sessionHash and ctx.prefix .. 'session:' .. request.sessionHash
	local keyHash = request.keyHash or Expiry.isLive(ctx, session) and redis.call('GET', session)
	if keyHash == 'admin' then
		return { known = true }
	end
	local key = keyHash and redis.call('HGET', ctx.keys.accessKeys, keyHash)
	if not key then
		return { known = false }
	end
	redis.call('HSET', ctx.keys.accessKeyUse, keyHash, ctx.nowText)
	return { known = true, key = key, usedAt = ctx.now }
end
