-- Forgets the conditions of processes that died long ago, and workflows of which nothing is left.
local Expiry = require('core/modules/expiry')
local Lifecycle = require('queues/modules/lifecycle')
local Listeners = require('events/modules/listeners')
local Queues = require('queues/modules/queues')
local Registry = require('launch/modules/registry')

local SHOWN_OFFLINE_MS = 3600000

local function hasAnyCondition(ctx, identity)
	for _, condition in ipairs(identity.conditions) do
		if redis.call('HEXISTS', ctx:launchKey('histories'), condition.id) == 1 then
			return true
		end
	end
	return false
end

return function(ctx)
	for _, id in ipairs(redis.call('HKEYS', ctx:launchKey('conditions'))) do
		if redis.call('ZCOUNT', ctx:launchKey('holders', id), ctx.now - SHOWN_OFFLINE_MS, '+inf') == 0 then
			Registry.drop(ctx, id)
		end
	end
	for id, entry in pairs(Listeners.all(ctx)) do
		if (Queues.open(ctx, entry.queue).state.dropAt or math.huge) <= ctx.now or redis.call('EXISTS', ctx:launchKey('memory', id)) == 0 then
			Lifecycle.stopListening(ctx, id)
		end
	end
	for _, id in ipairs(redis.call('HRANDFIELD', ctx:launchKey('histories'), 20)) do
		if redis.call('EXISTS', ctx:launchKey('history', id), ctx:launchKey('memory', id)) == 0 then
			redis.call('HDEL', ctx:launchKey('histories'), id)
		end
	end
	for _, id in ipairs(redis.call('HRANDFIELD', ctx:launchKey('identities'), 20)) do
		local identity = cjson.decode(redis.call('HGET', ctx:launchKey('identities'), id))
		if not hasAnyCondition(ctx, identity) and not Expiry.isLive(ctx, ctx:launchKey('arriving', id)) then
			redis.call('HDEL', ctx:launchKey('identities'), id)
			Registry.revise(ctx)
		end
	end
end
