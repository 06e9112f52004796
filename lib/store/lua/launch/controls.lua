#!lua flags=allow-oom
-- Lists pools, flags or blackouts, and forgets the flags that have expired.
-- In: kind. Out: [{ stored, used }].
--@safe-to-repeat
--@include serve

return serve(function(request)
	local key, found = launchKey(request.kind .. 's'), {}
	local entries = call('HGETALL', key)
	for position = 1, #entries, 2 do
		local name, stored = entries[position], entries[position + 1]
		if request.kind == 'flag' and (cjson.decode(stored).expiresAt or math.huge) <= now then
			call('HDEL', key, name)
		else
			local used = request.kind == 'pool' and call('SCARD', launchKey('pool', name)) or nil
			found[#found + 1] = { stored = stored, used = used }
		end
	end
	return found
end)
