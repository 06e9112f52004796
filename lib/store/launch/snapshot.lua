-- Reads all that a decision rests on. Each list in the result is in step with the request's.
-- In: conditions [{ id, rate }], reads [{ key, filter, watch, pace }], pools, flags, workflows, groups.
local Bursts = require('groups/modules/bursts')
local LaunchedRuns = require('launch/modules/launched-runs')
local Queues = require('queues/modules/queues')
local Rate = require('launch/modules/rate')
local Ready = require('resources/modules/ready')
local Registry = require('launch/modules/registry')
local Times = require('core/modules/times')
local Views = require('resources/modules/views')

-- Handling time is judged from the shortest of these spans that has enough to go by.
local PACE_MINUTES = { 1, 5, 15, 60, 1440 }
local PACE_SAMPLE = 3

local function recentHandlingMs(ctx, queue)
	local state, mean = queue.state, nil
	for _, minutes in ipairs(PACE_MINUTES) do
		local first = math.floor(ctx.now / 60000) - minutes
		if math.floor(state.changedAt / 60000) >= first then
			local stored = redis.call('ZREVRANGEBYSCORE', queue.keys.totals, first - 1, '-inf', 'LIMIT', 0, 1)[1]
			local before = stored and cjson.decode(stored) or { 0, 0, 0, 0, 0, 0 }
			local handled = state.handled - before[5]
			mean = handled > 0 and (state.handlingMs - before[6]) / handled or nil
			if handled >= PACE_SAMPLE then
				break
			end
		end
	end
	return mean
end

local function readQueue(ctx, read)
	local queue = Queues.find(ctx, read.key)
	if not queue then
		return { ready = 0, held = 0, retrying = 0, throttled = 0, gathering = 0, progress = 0 }
	end
	if read.watch then
		Queues.watch(ctx, queue, read.watch)
	end
	local state = queue.state
	local lacksView, ready, building = read.filter and read.filter.view and not Views.pin(ctx, queue, read.filter), 0, nil
	if not lacksView then
		ready, building = Ready.count(ctx, queue, read.filter)
	end
	local gathering, gatheredAt = Bursts.findGathering(queue, read.filter)
	return {
		id = queue.id,
		paused = Queues.isPaused(ctx, queue),
		pausedUntil = not state.paused and state.pausedUntil or nil,
		reusable = state.reusable,
		ready = ready,
		building = building,
		tooManyFilters = lacksView or nil,
		held = state.held,
		retrying = redis.call('ZCARD', queue.keys.retrying),
		throttled = redis.call('ZCARD', queue.keys.throttled),
		gathering = gathering,
		gatheredAt = gatheredAt,
		droppedEvents = state.droppedEvents,
		progress = state.completed + state.failed + state.handled,
		handlingMs = read.pace and recentHandlingMs(ctx, queue) or nil,
		recheckAt = Times.earlier(Ready.nextRecheck(ctx, queue), gatheredAt),
	}
end

local function readCondition(ctx, condition)
	local id, runsKey = condition.id, ctx:launchKey('runs', condition.id)
	local last = condition.allRuns and LaunchedRuns.SET_ASIDE or LaunchedRuns.STOPPING_WITHOUT_SLOT
	local runIds = redis.call('ZRANGEBYSCORE', runsKey, LaunchedRuns.HOLDS_SLOT, last, 'LIMIT', 0, condition.allRuns and 1000 or 2000)
	return {
		hosts = Registry.countHolders(ctx, id),
		memory = redis.call('HGETALL', ctx:launchKey('memory', id)),
		slotsUsed = redis.call('ZCOUNT', runsKey, LaunchedRuns.HOLDS_SLOT, LaunchedRuns.HOLDS_SLOT),
		runs = #runIds > 0 and redis.call('HMGET', ctx.keys.runs, unpack(runIds)) or nil,
		rate = condition.rate and { used = Rate.used(ctx, condition.rate), freeAt = Rate.freeAt(ctx, condition.rate) },
	}
end

local function readPool(ctx, key)
	local pool = redis.call('HGET', ctx:launchKey('pools'), key)
	return pool and { slots = cjson.decode(pool).slots, used = redis.call('SCARD', ctx:launchKey('pool', key)) }
end

local function map(ctx, list, read)
	local results = {}
	for position = 1, #list do
		results[position] = read(ctx, list[position])
	end
	return results
end

local function findOverdueByName(ctx, requests)
	for position = 1, #requests, 2 do
		local ids = {}
		for _, read in ipairs(requests[position].reads) do
			local queue = Queues.find(ctx, read.key)
			ids[#ids + 1] = queue and queue.id
		end
		requests[position].queues = ids
	end
	return Queues.findDue(ctx, requests)
end

return { findDue = findOverdueByName, handle = function(ctx, request)
	return {
		revision = redis.call('GET', ctx:launchKey('revision')) or '',
		leaseEndsAt = Times.firstScore(ctx.keys.leases),
		conditions = map(ctx, request.conditions, readCondition),
		reads = map(ctx, request.reads, readQueue),
		pools = map(ctx, request.pools, readPool),
		flags = map(ctx, request.flags, function(_, key)
			return redis.call('HGET', ctx:launchKey('flags'), key)
		end),
		workflows = map(ctx, request.workflows, function(_, key)
			return redis.call('HMGET', ctx:launchKey('workflow', key), 'live', 'succeeded')
		end),
		groups = map(ctx, request.groups, function(_, key)
			return redis.call('HKEYS', ctx:launchKey('group', key))
		end),
	}
end }
