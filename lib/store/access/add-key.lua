-- Adds a key, unless the keys are no longer those that the client has checked its name against.
-- In: actor, id, keyHash, about, others (their hashes). Out: the key, or false.
local Audit = require('access/modules/audit')

return function(ctx, request)
	local checked = {}
	for _, keyHash in ipairs(request.others) do
		checked[keyHash] = true
	end
	for _, keyHash in ipairs(redis.call('HKEYS', ctx.keys.accessKeys)) do
		if not checked[keyHash] then
			return false
		end
	end
	local key = cjson.encode({ id = request.id, about = request.about, createdAt = ctx.now })
	redis.call('HSET', ctx.keys.accessKeys, request.keyHash, key)
	Audit.add(ctx, request.actor, 'key.create', '', request.about)
	return key
end
