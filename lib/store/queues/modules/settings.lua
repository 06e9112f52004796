local Audit = require('access/modules/audit')
local Context = require('core/modules/context')
local Keys = require('core/modules/keys')
local Queues = require('queues/modules/queues')
local Schedule = require('archive/modules/schedule')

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

local function applyOrder(queue, settings, groupsChanged)
	local state, groups = queue.state, settings.groups or {}
	local rotates = groups.fair or settings.reusable
	-- Views are in the order of takes, and are built again when they are next needed.
	if rotates ~= state.rotates or groups.fair ~= (state.groups or {}).fair then
		for name in pairs(state.views or {}) do
			redis.call('UNLINK', Keys.view(queue, name))
		end
		state.views = nil
	end
	if groupsChanged and redis.call('EXISTS', queue.keys.groups) == 1 then
		state.groupSweep, state.unsettled = '-', true
		redis.call('UNLINK', queue.keys.throttled)
	end
	if not groups.rate then
		redis.call('UNLINK', queue.keys.starts, queue.keys.rateEnds)
	end
	state.groups, state.reusable, state.rotates = settings.groups, settings.reusable, rotates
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
	if not settings.retentionMs and not state.archive then
		state.sweepAfter = nil
		redis.call('UNLINK', queue.keys.finished)
	elseif settings.retentionMs ~= state.retentionMs then
		state.sweepAfter, state.timerAt = not state.retentionMs and not state.archive and '' or state.sweepAfter, ctx.now
	end
	applyOrder(queue, settings, cjson.decode(request.changes).groups ~= nil)
	state.retentionMs, state.retryDelayMs = settings.retentionMs, settings.retryDelayMs
	state.archiveAfterMs = settings.archiveAfterMs
	if redis.call('HEXISTS', ctx.keys.catalog, 'archive') == 1 then
		Schedule.by(ctx, queue, ctx.now)
	end
	state.failedQueue, state.paused, state.revision = settings.failedQueue, settings.paused, request.nextRevision

	redis.call('HSET', ctx.keys.about, queue.id, request.about)
	Audit.add(ctx, request.actor, action, request.name, request.changes)
	Settings.announce(ctx, queue)
end

return Settings
