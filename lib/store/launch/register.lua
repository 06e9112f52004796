-- Says which launch conditions a process has active.
-- In: aliveMs, conditions [{ id, holder, definition, about, identityId, identity }]. Out: { anyParked }.
local Expiry = require('core/modules/expiry')
local Registry = require('launch/modules/registry')

return function(ctx, request)
	local aliveUntil = ctx.now + request.aliveMs
	for _, condition in ipairs(request.conditions) do
		local id = condition.id
		local wasOffline = Registry.countHolders(ctx, id) == 0
		if wasOffline then
			redis.call('HSET', ctx:launchKey('memory', id), 'activeSince', ctx.nowText)
			Expiry.keep(ctx, ctx:launchKey('memory', id))
		end
		redis.call('ZREMRANGEBYSCORE', ctx:launchKey('holders', id), '-inf', ctx.nowText)
		redis.call('ZADD', ctx:launchKey('holders', id), aliveUntil, condition.holder)
		local wasLost = redis.call('HSETNX', ctx:launchKey('identities'), condition.identityId, condition.identity) == 1
		if wasOffline or wasLost or redis.call('HGET', ctx:launchKey('conditions'), id) ~= condition.definition then
			redis.call('HSET', ctx:launchKey('conditions'), id, condition.definition)
			redis.call('HSET', ctx:launchKey('histories'), id, condition.about)
			Expiry.remove(ctx, ctx:launchKey('arriving', condition.identityId))
			Registry.revise(ctx)
		end
	end
	return { anyParked = redis.call('EXISTS', ctx.keys.parked) == 1 }
end
