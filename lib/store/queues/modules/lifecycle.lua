-- Makes and removes queues.
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Listeners = require('events/modules/listeners')
local Queues = require('queues/modules/queues')
local Schedule = require('archive/modules/schedule')
local Settings = require('queues/modules/settings')

local Lifecycle = {}

-- `request` is what settings.lua takes. The caller has made sure that the name is free.
-- `former` is { id, createdAt } of a queue that only the archive still knows.
function Lifecycle.create(ctx, request, former)
	local queue = Queues.wrap(ctx, former and former.id or 'Q' .. redis.call('HINCRBY', ctx.keys.catalog, 'queueCount', 1), {
		key = request.key, createdAt = former and former.createdAt or ctx.now, changedAt = ctx.now, epoch = '0', arrivals = 0, held = 0,
		completed = 0, failed = 0, handled = 0, handlingMs = 0,
	})
	redis.call('HSETNX', ctx.keys.catalog, 'format', Layout.format)
	redis.call('HSET', ctx.keys.names, request.key, queue.id)
	redis.call('HSET', ctx.keys.titles, queue.id, request.name)
	Settings.apply(ctx, queue, request, 'queue.create')
	return queue
end

-- Redis frees large keys in the background.
function Lifecycle.remove(ctx, queue)
	local id = queue.id
	for _, name in ipairs(Layout.queueKeys) do
		redis.call('UNLINK', queue.keys[name])
	end
	for name in pairs(queue.state.views or {}) do
		redis.call('UNLINK', Keys.view(queue, name))
	end
	-- There may be a million tags or parents, so empty-trash.lua sees to them in pages.
	if queue.state.tagged then
		redis.call('HSET', ctx.keys.trash, id, '0')
	end
	if queue.state.archive then
		Schedule.by(ctx, queue, 0)
	end
	if queue.state.eventsFor then
		Listeners.set(ctx, queue.state.eventsFor, nil)
	end
	redis.call('HDEL', ctx.keys.names, queue.state.key)
	for _, key in ipairs({ ctx.keys.catalog, ctx.keys.titles, ctx.keys.about }) do
		redis.call('HDEL', key, id)
	end
	ctx.queues[id], ctx.unsavedQueues[id] = false, nil
	Settings.announce(ctx, queue)
end

-- Drops a trigger's events and its listening, now or at the given time.
function Lifecycle.stopListening(ctx, conditionId, at)
	local entry = Listeners.load(ctx, conditionId)
	local queue = entry and Queues.open(ctx, entry.queue)
	if queue and at then
		queue.state.dropAt = queue.state.dropAt or at
		Queues.save(ctx, queue)
	elseif queue then
		Lifecycle.remove(ctx, queue)
	end
end

return Lifecycle
