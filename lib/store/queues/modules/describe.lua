local Layout = require('core/modules/layout')
local Ready = require('resources/modules/ready')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Describe = {}

local MAX_PRIORITIES_SEARCHED = 100

-- Each priority has its own oldest resource. The lowest priorities go first, as they wait longest.
local function oldestReadyAt(queue)
	local oldestId, oldestArrival = nil, math.huge
	for _, key in ipairs({ queue.keys.ready, queue.keys.resumed }) do
		local below = '+inf'
		for _ = 1, MAX_PRIORITIES_SEARCHED do
			local last = redis.call('ZREVRANGEBYSCORE', key, below, '-inf', 'WITHSCORES', 'LIMIT', 0, 1)
			if not last[1] then
				break
			end
			below = last[2] - Record.arrivalOf({ id = last[1] })
			local id = redis.call('ZRANGEBYSCORE', key, below, '+inf', 'LIMIT', 0, 1)[1]
			local arrival = Record.arrivalOf({ id = id })
			if arrival < oldestArrival then
				oldestId, oldestArrival = id, arrival
			end
		end
	end
	return oldestId and tonumber(string.match(Records.load(queue, oldestId).origin, '%d+'))
end

-- What queues/queues.ts turns into a QueueInfo.
function Describe.describe(ctx, queue)
	local state, size = queue.state, {}
	for _, name in ipairs(Layout.allPlaces) do
		size[name] = redis.call('ZCARD', queue.keys[name])
	end
	local delayed, nextDueAt = Ready.findDelayed(queue)
	return {
		id = queue.id,
		about = redis.call('HGET', ctx.keys.about, queue.id),
		maxAttempts = tonumber(state.maxAttempts),
		retryDelayMs = state.retryDelayMs,
		retentionMs = state.retentionMs,
		paused = state.paused,
		createdAt = state.createdAt,
		changedAt = state.changedAt,
		nextDueAt = nextDueAt,
		oldestReadyAt = oldestReadyAt(queue),
		counts = {
			new = size.ready + size.waiting,
			inProgress = size.resumed + size.active,
			completed = size.completed,
			failed = size.failed,
			total = redis.call('HLEN', queue.keys.records),
			ready = size.ready + size.resumed,
			held = state.held,
			delayed = delayed,
			retrying = redis.call('ZCARD', queue.keys.retrying),
			overdue = redis.call('ZCOUNT', queue.keys.due, '-inf', ctx.nowText),
		},
	}
end

return Describe
