-- In: actor, keyHash. Out: whether there was such a key.
local Audit = require('access/modules/audit')
local Revoked = require('access/modules/revoked')

return function(ctx, request)
	local stored = redis.call('HGET', ctx.keys.accessKeys, request.keyHash)
	if not stored then
		return false
	end
	local key = cjson.decode(stored)
	redis.call('HDEL', ctx.keys.accessKeys, request.keyHash)
	redis.call('HDEL', ctx.keys.accessKeyUse, request.keyHash)
	Revoked.note(ctx, key.about, string.format('%d', math.max(ctx.now, key.createdAt)))
	Audit.add(ctx, request.actor, 'key.revoke', '', key.about)
	ctx:publish('access')
	return true
end
