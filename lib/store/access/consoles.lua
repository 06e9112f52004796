-- Where consoles can be reached, for the links in events.
-- In: to note one, owner, address and any lifeMs; to forget it, also gone. Out: the best address, or false.
local MOST = 20

-- One in n8n lasts, and goes before one that a command serves. Otherwise the latest is the best.
local function isBetter(one, other)
	if (one.endsAt == nil) ~= (other.endsAt == nil) then
		return not one.endsAt
	end
	return one.at > other.at
end

return function(ctx, request)
	local key, live = ctx.keys.consoles, {}
	if request.owner and not request.gone then
		local entry = { address = request.address, at = ctx.now, endsAt = request.lifeMs and ctx.now + request.lifeMs }
		redis.call('HSET', key, request.owner, cjson.encode(entry))
	end
	local stored = redis.call('HGETALL', key)
	for position = 1, #stored, 2 do
		local entry = cjson.decode(stored[position + 1])
		entry.owner = stored[position]
		if (entry.endsAt or math.huge) <= ctx.now or (request.gone and entry.owner == request.owner and entry.address == request.address) then
			redis.call('HDEL', key, entry.owner)
		else
			live[#live + 1] = entry
		end
	end
	table.sort(live, isBetter)
	for position = MOST + 1, #live do
		redis.call('HDEL', key, live[position].owner)
	end
	return live[1] and live[1].address or false
end
