-- A backup or a restore freezes the namespace, and dispatch.lua lets nothing in meanwhile. In the catalog:
--   hold        when a backup's freeze runs out unless it is renewed, or 'restore'
--   holder      who froze it, and on which server process: no cursor outlives a restart or failover
--   holdStep    how many pages a restore has written
-- ARGV begins with the holder and the action.
local Context = require('core/modules/context')

local Freeze = {}

-- Makes a script that runs `handle(ctx, action, freeze)`.
function Freeze.script(handle)
	return function(keys, args)
		local ctx = Context.new(keys, args)
		local state, holder, step = unpack(redis.call('HMGET', ctx.keys.catalog, 'hold', 'holder', 'holdStep'))
		return handle(ctx, args[2], {
			me = args[1],
			holder = holder, step = tonumber(step), restoring = state == 'restore',
			backingUp = state and state ~= 'restore' and tonumber(state) > ctx.now,
		})
	end
end

function Freeze.release(ctx)
	redis.call('HDEL', ctx.keys.catalog, 'hold', 'holder', 'holdStep')
end

-- A page of the names of the namespace's keys. BullMQ's are not ours.
function Freeze.names(ctx, cursor)
	local page, names = redis.call('SCAN', cursor, 'MATCH', ctx.prefix .. '*', 'COUNT', 2000), {}
	for _, key in ipairs(page[2]) do
		local name = string.sub(key, #ctx.prefix + 1)
		names[#names + 1] = string.sub(name, 1, 5) ~= 'bull:' and name or nil
	end
	return page[1], names
end

return Freeze
