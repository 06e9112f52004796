-- Creates a queue, unless one has that name.
-- In: what settings.lua takes. Out: { created, queue }. Refuses: failedQueueLoop.
local Describe = require('queues/modules/describe')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Settings = require('queues/modules/settings')

return function(ctx, request)
	local existing = Queues.find(ctx, request.key)
	if existing then
		return { created = false, queue = Describe.describe(ctx, existing) }
	end
	Settings.requireNoLoop(ctx, request)
	local queue = Queues.wrap(ctx, 'Q' .. redis.call('HINCRBY', ctx.keys.catalog, 'queueCount', 1), {
		key = request.key, createdAt = ctx.now, changedAt = ctx.now, epoch = '0', arrivals = 0, held = 0,
		completed = 0, failed = 0, handled = 0, handlingMs = 0,
	})
	redis.call('HSETNX', ctx.keys.catalog, 'format', Layout.format)
	redis.call('HSET', ctx.keys.names, request.key, queue.id)
	redis.call('HSET', ctx.keys.titles, queue.id, request.name)
	Settings.apply(ctx, queue, request, 'queue.create')
	return { created = true, queue = Describe.describe(ctx, queue) }
end
