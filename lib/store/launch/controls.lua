-- Lists pools or flags, and forgets the flags that have expired.
-- In: kind. Out: [{ stored, used }].
return function(ctx, request)
	local key, found = ctx:launchKey(request.kind .. 's'), {}
	local entries = redis.call('HGETALL', key)
	for position = 1, #entries, 2 do
		local name, stored = entries[position], entries[position + 1]
		if request.kind == 'flag' and (cjson.decode(stored).expiresAt or math.huge) <= ctx.now then
			redis.call('HDEL', key, name)
		else
			local used = request.kind == 'pool' and redis.call('SCARD', ctx:launchKey('pool', name)) or nil
			found[#found + 1] = { stored = stored, used = used }
		end
	end
	return found
end
