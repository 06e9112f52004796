-- Replaces entries of a list or a sorted set that have reasons in them.
-- In: name (of the key), count, and that many pairs of blobs. Out: whether every one was still there.
local Key = require('encryption/modules/key')

local function replaceInList(ctx, key, count)
	local replacements, found = {}, {}
	for pair = 1, count do
		replacements[ctx:blob(2 * pair - 1)] = ctx:blob(2 * pair)
	end
	for position, entry in ipairs(redis.call('LRANGE', key, 0, -1)) do
		if replacements[entry] then
			redis.call('LSET', key, position - 1, replacements[entry])
			count, found[entry] = count - (found[entry] and 0 or 1), true
		end
	end
	return count == 0
end

return function(ctx, request)
	Key.require(ctx)
	local key, isWhole = ctx.prefix .. request.name, true
	if redis.call('TYPE', key).ok == 'list' then
		return replaceInList(ctx, key, request.count)
	end
	for pair = 1, request.count do
		local score = redis.call('ZSCORE', key, ctx:blob(2 * pair - 1))
		if score then
			redis.call('ZREM', key, ctx:blob(2 * pair - 1))
			redis.call('ZADD', key, score, ctx:blob(2 * pair))
		end
		isWhole = isWhole and score and true
	end
	return isWhole
end
