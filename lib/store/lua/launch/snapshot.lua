#!lua flags=allow-oom
-- Reads all that a decision rests on. Each list in the result is in step with the request's.
-- In: conditions [{ id, rate }], reads [{ key, filter, watch, pace }], pools, flags, workflows, groups.
--@safe-to-repeat
--@include launch-rate
--@include launch-registry
--@include ready
--@include run-ended

-- Handling time is judged from the shortest of these spans that has enough to go by.
local PACE_MINUTES = { 1, 5, 15, 60, 1440 }
local PACE_SAMPLE = 3

local function recentHandlingMs(queue)
	local state, mean = queue.state, nil
	for _, minutes in ipairs(PACE_MINUTES) do
		local first = math.floor(now / 60000) - minutes
		if math.floor(state.changedAt / 60000) >= first then
			local filed = call('ZREVRANGEBYSCORE', queue.keys.totals, first - 1, '-inf', 'LIMIT', 0, 1)[1]
			local before = filed and cjson.decode(filed) or { 0, 0, 0, 0, 0, 0 }
			local handled = state.handled - before[5]
			mean = handled > 0 and (state.handlingMs - before[6]) / handled or nil
			if handled >= PACE_SAMPLE then
				break
			end
		end
	end
	return mean
end

local function readQueue(read)
	local queue = findQueue(read.key)
	if not queue then
		return { ready = 0, held = 0, retrying = 0, progress = 0 }
	end
	if read.watch then
		watchQueue(queue, read.watch)
	end
	local state = queue.state
	local ready, building = countReady(queue, read.filter)
	return {
		id = queue.id,
		paused = state.paused,
		ready = ready,
		building = building,
		held = state.held,
		retrying = call('ZCARD', queue.keys.retrying),
		progress = state.completed + state.failed + state.handled,
		handlingMs = read.pace and recentHandlingMs(queue) or nil,
		recheckAt = nextRecheck(queue),
	}
end

local function readCondition(condition)
	local id, runsKey = condition.id, launchKey('runs', condition.id)
	local last = condition.allRuns and SET_ASIDE or STOPPING_WITHOUT_SLOT
	local runIds = call('ZRANGEBYSCORE', runsKey, HOLDS_SLOT, last, 'LIMIT', 0, condition.allRuns and 1000 or 2000)
	return {
		hosts = countHolders(id),
		memory = call('HGETALL', launchKey('memory', id)),
		slotsUsed = call('ZCOUNT', runsKey, HOLDS_SLOT, HOLDS_SLOT),
		runs = #runIds > 0 and call('HMGET', keys.runs, unpack(runIds)) or nil,
		rate = condition.rate and { used = rateUsed(condition.rate), freeAt = rateFreeAt(condition.rate) },
	}
end

local function readPool(key)
	local pool = call('HGET', launchKey('pools'), key)
	return pool and { slots = cjson.decode(pool).slots, used = call('SCARD', launchKey('pool', key)) }
end

local function map(list, read)
	local results = {}
	for position = 1, #list do
		results[position] = read(list[position])
	end
	return results
end

local function findOverdueByName(requests)
	for position = 1, #requests, 2 do
		local ids = {}
		for _, read in ipairs(requests[position].reads) do
			local queue = findQueue(read.key)
			ids[#ids + 1] = queue and queue.id
		end
		requests[position].queues = ids
	end
	return findOverdue(requests)
end

return serve(function(request)
	return {
		revision = call('GET', launchKey('revision')) or '',
		leaseEndsAt = firstScore(keys.leases),
		conditions = map(request.conditions, readCondition),
		reads = map(request.reads, readQueue),
		pools = map(request.pools, readPool),
		flags = map(request.flags, function(key)
			return call('HGET', launchKey('flags'), key)
		end),
		workflows = map(request.workflows, function(key)
			return call('HMGET', launchKey('workflow', key), 'live', 'succeeded')
		end),
		groups = map(request.groups, function(key)
			return call('HKEYS', launchKey('group', key))
		end),
	}
end, findOverdueByName)
