-- Changes a condition's memory, unless it has started a run since the changes were decided.
-- In: id, seenStarts, changes, announce. Out: whether it did.
local Registry = require('launch/modules/registry')

return function(ctx, request)
	local starts = tonumber(redis.call('HGET', ctx:launchKey('memory', request.id), 'starts')) or 0
	if request.seenStarts and starts ~= request.seenStarts then
		return false
	end
	Registry.remember(ctx, request.id, request.changes)
	if request.announce then
		ctx:publish('launch:condition:' .. request.id)
	end
	return true
end
