-- In: actor, id, keyHash, nameKey, about, limit. Out: { key } or { refused }.
local Audit = require('access/modules/audit')

return function(ctx, request)
	local existing = redis.call('HVALS', ctx.keys.accessKeys)
	if #existing >= request.limit then
		return { refused = 'full' }
	end
	for _, key in ipairs(existing) do
		if cjson.decode(key).nameKey == request.nameKey then
			return { refused = 'name' }
		end
	end
	local key = cjson.encode({ id = request.id, nameKey = request.nameKey, about = request.about, createdAt = ctx.now })
	redis.call('HSET', ctx.keys.accessKeys, request.keyHash, key)
	Audit.add(ctx, request.actor, 'key.create', '', request.about)
	return { key = key }
end
