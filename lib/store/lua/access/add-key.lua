#!lua flags=allow-oom
-- In: actor, id, keyHash, nameKey, about, limit. Out: { key } or { refused }.
--@include audit

return serve(function(request)
	local existing = call('HVALS', keys.accessKeys)
	if #existing >= request.limit then
		return { refused = 'full' }
	end
	for _, key in ipairs(existing) do
		if cjson.decode(key).nameKey == request.nameKey then
			return { refused = 'name' }
		end
	end
	local key = cjson.encode({ id = request.id, nameKey = request.nameKey, about = request.about, createdAt = now })
	call('HSET', keys.accessKeys, request.keyHash, key)
	audit(request.actor, 'key.create', '', request.about)
	return { key = key }
end)
