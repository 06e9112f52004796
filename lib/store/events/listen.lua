-- Makes sure that a trigger hears its events from now on, and has a queue for them.
-- In: id (its launch condition's), sources, listener, definition (both as one text), and what settings.lua takes.
local Events = require('events/modules/events')
local Lifecycle = require('queues/modules/lifecycle')
local Listeners = require('events/modules/listeners')
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')

return function(ctx, request)
	local queue = Queues.find(ctx, request.key)
	if queue and (queue.state.dropAt or math.huge) <= ctx.now then
		Lifecycle.remove(ctx, queue)
		queue = nil
	end
	queue = queue or Lifecycle.create(ctx, request)
	local state, before = queue.state, Listeners.load(ctx, request.id)
	if state.dropAt or not state.eventsFor then
		state.eventsFor, state.droppedEvents, state.dropAt = request.id, state.droppedEvents or 0, nil
		Queues.save(ctx, queue)
	end
	-- Its description names the workflow, which may have been renamed.
	if redis.call('HGET', ctx.keys.about, queue.id) ~= request.about then
		redis.call('HSET', ctx.keys.about, queue.id, request.about)
	end
	if before and before.definition == request.definition then
		return
	end
	Listeners.set(ctx, request.id, { queue = queue.id, sources = request.sources, listener = request.listener, definition = request.definition })
	for _, key in ipairs(request.listener.backlogSize and request.sources or {}) do
		local source = Queues.find(ctx, key)
		if source and source.state.listeners then
			Events.checkBacklog(ctx, source)
		end
	end
	Records.commit(ctx)
end
