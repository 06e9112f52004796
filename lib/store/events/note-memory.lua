-- Tells the triggers that listen for it that Redis is nearly full, once until it has room again.
-- In: isFull, reason.
local Listeners = require('events/modules/listeners')
local Raise = require('events/modules/raise')
local Records = require('core/modules/records')

return function(ctx, request)
	for id, entry in pairs(Listeners.all(ctx)) do
		if entry.listener.events.redisFull and request.isFull ~= (entry.isFull or false) then
			entry.isFull = request.isFull
			redis.call('HSET', ctx.keys.listeners, id, cjson.encode(entry))
			if request.isFull then
				Raise.to(ctx, entry.queue, { type = 'redisFull', reason = request.reason })
			end
		end
	end
	Records.commit(ctx)
end
