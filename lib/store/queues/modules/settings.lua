local Audit = require('access/modules/audit')
local Context = require('core/modules/context')
local Queues = require('queues/modules/queues')

local Settings = {}

function Settings.announce(ctx, queue)
	ctx:publish('queues')
	ctx:publish('ready:' .. queue.state.key)
	ctx:publish('changed:' .. queue.state.key)
end

-- Whether failures that go to `failedQueue` would come back to the queue named `key`.
function Settings.isLoop(ctx, key, failedQueue)
	local seen = {}
	while failedQueue and failedQueue ~= key and not seen[failedQueue] do
		local queue = Queues.find(ctx, failedQueue)
		seen[failedQueue] = true
		failedQueue = queue and queue.state.failedQueue
	end
	return failedQueue == key
end

function Settings.requireNoLoop(ctx, request)
	if Settings.isLoop(ctx, request.key, request.settings.failedQueue) then
		local target = Queues.find(ctx, request.settings.failedQueue)
		Context.refuse('failedQueueLoop', { name = request.name, target = redis.call('HGET', ctx.keys.titles, target.id) })
	end
end

-- Stores the whole of a queue's settings, as queues/queues.ts sends them.
function Settings.apply(ctx, queue, request, action)
	local state, settings = queue.state, request.settings
	Queues.change(ctx, queue)
	-- Kept as text, as records hold them.
	local maxAttempts = settings.maxAttempts and tostring(settings.maxAttempts)
	if maxAttempts ~= state.maxAttempts then
		state.maxAttempts, state.epoch = maxAttempts, tostring(state.epoch + 1)
	end
	if not settings.retentionMs then
		state.sweepAfter = nil
		redis.call('UNLINK', queue.keys.finished)
	elseif settings.retentionMs ~= state.retentionMs then
		state.sweepAfter, state.timerAt = not state.retentionMs and '' or state.sweepAfter, ctx.now
	end
	state.groups, state.reusable = settings.groups, settings.reusable
	state.retentionMs, state.retryDelayMs = settings.retentionMs, settings.retryDelayMs
	state.failedQueue, state.paused, state.revision = settings.failedQueue, settings.paused, request.nextRevision

	redis.call('HSET', ctx.keys.about, queue.id, request.about)
	Audit.add(ctx, request.actor, action, request.name, request.changes)
	Settings.announce(ctx, queue)
end

return Settings
