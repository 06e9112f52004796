#!lua flags=allow-oom
-- Out: a list of { key, usedAt }.
--@safe-to-repeat
--@include serve

return serve(function()
	local all, found = call('HGETALL', keys.accessKeys), {}
	for position = 1, #all, 2 do
		found[#found + 1] = { key = all[position + 1], usedAt = tonumber(call('HGET', keys.accessKeyUse, all[position]) or '') }
	end
	return found
end)
