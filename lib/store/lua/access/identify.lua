#!lua flags=allow-oom
-- In: keyHash or sessionHash. Out: { known, key }. The admin's session has no key.
--@safe-to-repeat
--@include serve

return serve(function(request)
	local keyHash = request.keyHash or call('GET', prefix .. 'session:' .. request.sessionHash)
	if keyHash == 'admin' then
		return { known = true }
	end
	local key = keyHash and call('HGET', keys.accessKeys, keyHash)
	if not key then
		return { known = false }
	end
	call('HSET', keys.accessKeyUse, keyHash, nowText)
	return { known = true, key = key, usedAt = now }
end)
