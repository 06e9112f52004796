#!lua flags=allow-oom
-- Sets a pool, flag or blackout or, with no `stored`, deletes it.
-- In: kind, key, stored, expiresInMs. Out: { existed, stored, used }, or { full }.
--@include launch-registry

local MAX_CONTROLS = 1000

local function hasExpired(flag)
	return (cjson.decode(flag).expiresAt or math.huge) <= now
end

local function hasRoom(kind, key)
	if kind == 'flag' and call('HLEN', key) >= MAX_CONTROLS then
		local entries = call('HGETALL', key)
		for position = 1, #entries, 2 do
			if hasExpired(entries[position + 1]) then
				call('HDEL', key, entries[position])
			end
		end
	end
	return call('HLEN', key) < MAX_CONTROLS
end

return serve(function(request)
	local kind, stored, key = request.kind, request.stored, launchKey(request.kind .. 's')
	local before = call('HGET', key, request.key)
	if stored and not before and not hasRoom(kind, key) then
		return { full = MAX_CONTROLS }
	end
	if stored and kind == 'flag' then
		local flag = cjson.decode(stored)
		flag.setAt, flag.expiresAt = now, request.expiresInMs and now + request.expiresInMs or flag.expiresAt
		stored = cjson.encode(flag)
	end
	if stored then
		call('HSET', key, request.key, stored)
	else
		call('HDEL', key, request.key)
	end

	if kind == 'blackout' then
		reviseRegistry()
	else
		publish('launch:' .. kind .. ':' .. request.key)
	end
	return {
		existed = before and not (kind == 'flag' and hasExpired(before)),
		stored = stored,
		used = kind == 'pool' and call('SCARD', launchKey('pool', request.key)) or nil,
	}
end)
