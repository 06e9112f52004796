local Expiry = require('core/modules/expiry')

local Registry = {}

Registry.KEEP_UNUSED_MS = 90 * 86400000

-- Tells every launcher that what it remembers of conditions and blackouts is out of date.
function Registry.revise(ctx)
	redis.call('SET', ctx:launchKey('revision'), ctx.nowText .. ' ' .. redis.call('INCR', ctx:launchKey('sequence')))
	ctx:publish('launch')
end

function Registry.countHolders(ctx, conditionId)
	return redis.call('ZCOUNT', ctx:launchKey('holders', conditionId), ctx.nowText, '+inf')
end

-- Its memory stays for a long time, so that publishing the workflow again changes nothing.
function Registry.drop(ctx, id)
	redis.call('HDEL', ctx:launchKey('conditions'), id)
	redis.call('DEL', ctx:launchKey('holders', id))
	Expiry.set(ctx, ctx:launchKey('memory', id), Registry.KEEP_UNUSED_MS)
	Registry.revise(ctx)
end

-- `changes` maps a field to its value, or to null.
function Registry.remember(ctx, conditionId, changes)
	for field, value in pairs(changes or {}) do
		if value == cjson.null then
			redis.call('HDEL', ctx:launchKey('memory', conditionId), field)
		else
			redis.call('HSET', ctx:launchKey('memory', conditionId), field, value)
		end
	end
end

return Registry
