-- In: keyHash or sessionHash. Out: { known, key }. The admin's session has no key.
return function(ctx, request)
	local keyHash = request.keyHash or redis.call('GET', ctx.prefix .. 'session:' .. request.sessionHash)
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
