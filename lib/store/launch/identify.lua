-- Stores a workflow's identity.
-- In: id, identity, forgetTimesOf (a condition whose set times up to now must start nothing).
local Registry = require('launch/modules/registry')

return function(ctx, request)
	if request.forgetTimesOf then
		Registry.remember(ctx, request.forgetTimesOf, { timeMark = ctx.nowText })
	end
	if redis.call('HGET', ctx:launchKey('identities'), request.id) ~= request.identity then
		redis.call('HSET', ctx:launchKey('identities'), request.id, request.identity)
		Registry.revise(ctx)
	end
end
