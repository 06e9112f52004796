-- Forgets the conditions of processes that died long ago.
local Registry = require('launch/modules/registry')

local SHOWN_OFFLINE_MS = 3600000

return function(ctx)
	for _, id in ipairs(redis.call('HKEYS', ctx:launchKey('conditions'))) do
		if redis.call('ZCOUNT', ctx:launchKey('holders', id), ctx.now - SHOWN_OFFLINE_MS, '+inf') == 0 then
			Registry.drop(ctx, id)
		end
	end
	for _, id in ipairs(redis.call('HRANDFIELD', ctx:launchKey('histories'), 20)) do
		if redis.call('EXISTS', ctx:launchKey('history', id), ctx:launchKey('memory', id)) == 0 then
			redis.call('HDEL', ctx:launchKey('histories'), id)
		end
	end
end
