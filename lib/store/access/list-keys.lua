-- Out: a list of { key, usedAt }.
return function(ctx)
	local all, found = redis.call('HGETALL', ctx.keys.accessKeys), {}
	for position = 1, #all, 2 do
		found[#found + 1] = { key = all[position + 1], usedAt = tonumber(redis.call('HGET', ctx.keys.accessKeyUse, all[position]) or '') }
	end
	return found
end
