-- Turns a BullMQ job into a resource, once however often the job is delivered.
-- In: job, keepMs, items (one). Out: what items.lua returns. Refuses: lacksKey, queueFull.
local Expiry = require('core/modules/expiry')
local Items = require('resources/modules/items')
local Key = require('encryption/modules/key')
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, request, queue)
	local key = ctx:launchKey('intake', request.job)
	local earlierResult = redis.call('GET', key)
	if earlierResult then
		return cjson.decode(earlierResult)
	end
	Key.require(ctx)
	Items.requireRoom(queue, 1)
	local added = Items.add(ctx, queue, request.items, request)
	redis.call('SET', key, cjson.encode(added))
	Expiry.set(ctx, key, request.keepMs)
	return added
end)
