-- Changes a condition's memory, unless it has started a run since the changes were decided.
-- In: id, seenStarts, changes. Out: whether it did.
local Registry = require('launch/modules/registry')

return function(ctx, request)
	local starts = tonumber(redis.call('HGET', ctx:launchKey('memory', request.id), 'starts')) or 0
	if starts ~= request.seenStarts then
		return false
	end
	Registry.remember(ctx, request.id, request.changes)
	return true
end
