-- Starts a session or, with no lifeMs, ends it. In: sessionHash, keyHash, lifeMs.
return function(ctx, request)
	local sessionKey = ctx.prefix .. 'session:' .. request.sessionHash
	if request.lifeMs then
		redis.call('SET', sessionKey, request.keyHash or 'admin', 'PX', string.format('%d', request.lifeMs))
	else
		redis.call('DEL', sessionKey)
	end
end
