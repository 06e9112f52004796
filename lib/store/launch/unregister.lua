-- A trigger gives up its launch condition.
-- In: id, holder.
local Registry = require('launch/modules/registry')

return function(ctx, request)
	redis.call('ZREM', ctx:launchKey('holders', request.id), request.holder)
	if Registry.countHolders(ctx, request.id) == 0 then
		Registry.drop(ctx, request.id)
	end
end
