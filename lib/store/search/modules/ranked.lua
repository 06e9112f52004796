local Ranked = {}

local MAX_FETCHED = 3000

-- The next IDs by rank from several indexes, each { key, min, max }, after the rank `after`.
-- Returns the IDs, and whether there are more.
function Ranked.next(sources, after, limit, reverse)
	local direction = reverse and -1 or 1
	local each = math.min(limit, math.ceil(MAX_FETCHED / math.max(#sources, 1)))
	local ids, ranks, horizon, filled = {}, {}, math.huge, 0
	for _, source in ipairs(sources) do
		local from, to = source.min or '-inf', source.max or '+inf'
		if reverse then
			from, to = to, from
		end
		if after and (after - tonumber(from)) * direction >= 0 then
			from = '(' .. after
		end
		local entries = redis.call(reverse and 'ZREVRANGEBYSCORE' or 'ZRANGEBYSCORE', source.key, from, to, 'WITHSCORES', 'LIMIT', 0, each + 1)
		filled = filled + (#entries > 0 and 1 or 0)
		for position = 1, #entries, 2 do
			local id, rank = entries[position], entries[position + 1] * direction
			if position > each * 2 then
				-- Nothing is known of this index from here on.
				horizon = math.min(horizon, rank)
			elseif not ranks[id] then
				ids[#ids + 1], ranks[id] = id, rank
			end
		end
	end
	if filled > 1 then
		table.sort(ids, function(first, second)
			return ranks[first] < ranks[second]
		end)
	end

	local more = horizon < math.huge or #ids > limit
	while #ids > limit or (#ids > 0 and ranks[ids[#ids]] >= horizon) do
		ids[#ids] = nil
	end
	return ids, more
end

return Ranked
