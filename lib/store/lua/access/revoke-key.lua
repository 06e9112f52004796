#!lua flags=allow-oom
-- In: actor, id. Out: whether there was such a key.
--@include audit

return serve(function(request)
	local all = call('HGETALL', keys.accessKeys)
	for position = 1, #all, 2 do
		local key = cjson.decode(all[position + 1])
		if key.id == request.id then
			call('HDEL', keys.accessKeys, all[position])
			call('HDEL', keys.accessKeyUse, all[position])
			audit(request.actor, 'key.revoke', '', key.about)
			return true
		end
	end
	return false
end)
