-- In: actor, id. Out: whether there was such a key.
local Audit = require('access/modules/audit')
local Revoked = require('access/modules/revoked')

return function(ctx, request)
	local all = redis.call('HGETALL', ctx.keys.accessKeys)
	for position = 1, #all, 2 do
		local key = cjson.decode(all[position + 1])
		if key.id == request.id then
			redis.call('HDEL', ctx.keys.accessKeys, all[position])
			redis.call('HDEL', ctx.keys.accessKeyUse, all[position])
			Revoked.note(ctx, key.about, string.format('%d', math.max(ctx.now, key.createdAt)))
			Audit.add(ctx, request.actor, 'key.revoke', '', key.about)
			ctx:publish('access')
			return true
		end
	end
	return false
end
