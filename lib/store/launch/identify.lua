-- Stores a workflow's identity.
-- In: id, identity, forgetTimesOf (a condition whose set times up to now must start nothing).
local Expiry = require('core/modules/expiry')
local Registry = require('launch/modules/registry')

local REGISTERS_WITHIN_MS = 600000

return function(ctx, request)
	-- Until its condition is registered, it looks like a workflow of which nothing is left.
	Expiry.set(ctx, ctx:launchKey('arriving', request.id), REGISTERS_WITHIN_MS)
	if request.forgetTimesOf then
		Registry.remember(ctx, request.forgetTimesOf, { timeMark = ctx.nowText })
	end
	if redis.call('HGET', ctx:launchKey('identities'), request.id) ~= request.identity then
		redis.call('HSET', ctx:launchKey('identities'), request.id, request.identity)
		Registry.revise(ctx)
	end
end
