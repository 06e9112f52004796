local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Ready = require('resources/modules/ready')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Describe = {}

-- Each priority below 100 has its own oldest resource, and `prioritized` has the oldest of the rest.
function Describe.oldestReadyAt(queue)
	local oldestId = redis.call('ZRANGE', queue.keys.prioritized, 0, 0)[1]
	for _, key in ipairs({ queue.keys.ready, queue.keys.resumed }) do
		local above = Layout.highPriorityRank
		repeat
			local id, rank = unpack(redis.call('ZRANGEBYSCORE', key, string.format('%d', above), '+inf', 'WITHSCORES', 'LIMIT', 0, 1))
			local arrival = id and Record.arrivalOf({ id = id })
			if Record.isOlder(id, oldestId) then
				oldestId = id
			end
			above = id and rank - arrival + Layout.ranksPerPriority
		until not id
	end
	return oldestId and Record.createdAt(Records.load(queue, oldestId))
end

-- What queues/queues.ts turns into a QueueInfo.
function Describe.describe(ctx, queue)
	local state, size = queue.state, {}
	for _, name in ipairs(Layout.allPlaces) do
		size[name] = redis.call('ZCARD', queue.keys[name])
	end
	local archived = state.archive or { completed = 0, failed = 0 }
	local delayed, nextDueAt = Ready.findDelayed(queue)
	return {
		id = queue.id,
		about = redis.call('HGET', ctx.keys.about, queue.id),
		maxAttempts = tonumber(state.maxAttempts),
		retryDelayMs = state.retryDelayMs,
		retentionMs = state.retentionMs,
		archiveAfterMs = state.archiveAfterMs,
		paused = state.paused,
		pausedUntil = state.pausedUntil,
		groups = state.groups,
		reusable = state.reusable,
		droppedEvents = state.droppedEvents,
		createdAt = state.createdAt,
		changedAt = state.changedAt,
		nextDueAt = nextDueAt,
		oldestReadyAt = Describe.oldestReadyAt(queue),
		counts = {
			new = size.ready + size.waiting,
			inProgress = size.resumed + size.active,
			completed = size.completed + archived.completed,
			failed = size.failed + archived.failed,
			total = redis.call('HLEN', queue.keys.records) + archived.completed + archived.failed,
			archived = archived.completed + archived.failed,
			ready = size.ready + size.resumed,
			held = state.held,
			delayed = delayed,
			retrying = redis.call('ZCARD', queue.keys.retrying),
			inReview = redis.call('ZCARD', Keys.place(queue, 'active', Layout.reviewTag)),
			throttledGroups = redis.call('ZCARD', queue.keys.throttled),
			overdue = redis.call('ZCOUNT', queue.keys.due, '-inf', ctx.nowText),
		},
	}
end

return Describe
