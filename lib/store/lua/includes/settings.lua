--@include audit
--@include queues

local function announce(queue)
	publish('queues')
	publish('ready:' .. queue.state.key)
	publish('changed:' .. queue.state.key)
end

-- Stores the whole of a queue's settings, as lib/store/queues.ts sends them.
local function applySettings(queue, request, action)
	local state, settings = queue.state, request.settings
	changeQueue(queue)
	-- Kept as text, as records hold them.
	local maxAttempts = settings.maxAttempts and tostring(settings.maxAttempts)
	if maxAttempts ~= state.maxAttempts then
		state.maxAttempts, state.epoch = maxAttempts, tostring(state.epoch + 1)
	end
	if not settings.retentionMs then
		state.sweepAfter = nil
		call('UNLINK', queue.keys.finished)
	elseif settings.retentionMs ~= state.retentionMs then
		state.sweepAfter, state.timerAt = not state.retentionMs and '' or state.sweepAfter, now
	end
	state.retentionMs, state.retryDelayMs = settings.retentionMs, settings.retryDelayMs
	state.failedQueue, state.paused, state.revision = settings.failedQueue, settings.paused, request.nextRevision

	call('HSET', keys.about, queue.id, request.about)
	audit(request.actor, action, request.name, request.changes)
	announce(queue)
end
