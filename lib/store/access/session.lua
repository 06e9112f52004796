-- Starts a session or, with no lifeMs, ends it. In: sessionHash, keyHash, lifeMs.
local Expiry = require('core/modules/expiry')

return function(ctx, request)
	local sessionKey = ctx.prefix .. 'session:' .. request.sessionHash
	if request.lifeMs then
		redis.call('SET', sessionKey, request.keyHash or 'admin')
		Expiry.set(ctx, sessionKey, request.lifeMs)
	else
		Expiry.remove(ctx, sessionKey)
		ctx:publish('access')
	end
end
