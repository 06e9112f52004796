local Layout = require('core/modules/layout')
local Ready = require('resources/modules/ready')
local Records = require('core/modules/records')

local Describe = {}

-- The rank of a resource with priority 0 is its arrival, and `prioritized` has the others by theirs.
local function oldestReadyAt(queue)
	local oldestId, oldestArrival = nil, math.huge
	for _, key in ipairs({ queue.keys.ready, queue.keys.resumed, queue.keys.prioritized }) do
		local id, arrival = unpack(redis.call('ZRANGEBYSCORE', key, 0, '+inf', 'WITHSCORES', 'LIMIT', 0, 1))
		if id and tonumber(arrival) < oldestArrival then
			oldestId, oldestArrival = id, tonumber(arrival)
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
