-- A queue is { id, keys, state, records (those loaded so far) }. Its state is stored as MessagePack:
--   key, revision, createdAt, changedAt
--   maxAttempts, retryDelayMs, retentionMs, failedQueue, paused     the settings that scripts need
--   epoch        rises when maxAttempts changes; see records.lua
--   arrivals     how many resources it has ever had
--   held         how many are in a live run's hands
--   timerAt      nothing is due before this
--   completed, failed, handled, handlingMs     running totals
--   watchReady, watchChanges                   someone wants one wake-up
--   views, tagged, sweepAfter                  see ready.lua, delete-queue.lua and timers.lua
--@include serve

local openQueues, unsavedQueues
eachCall(function()
	openQueues, unsavedQueues = {}, {}
end)

local function wrapQueue(id, state)
	local queue = { id = id, keys = keysUnder(prefix .. id .. ':'), state = state, records = {}, changed = false, gained = false }
	openQueues[id] = queue
	return queue
end

local function openQueue(id)
	if openQueues[id] == nil then
		local packed = call('HGET', catalogKey, id)
		openQueues[id] = packed and wrapQueue(id, cmsgpack.unpack(packed))
	end
	return openQueues[id] or nil
end

local function findQueue(nameKey)
	local id = call('HGET', keys.names, nameKey)
	return id and openQueue(id) or nil
end

local function requireQueue(request)
	local queue = openQueue(request.queue)
	if not queue or queue.state.revision ~= request.revision then
		refuse('stale')
	end
	return queue
end

-- Has the state written at the next commit.
local function saveQueue(queue)
	unsavedQueues[queue.id] = queue
end

local function currentTotals(queue)
	local state, backlog = queue.state, 0
	for _, place in ipairs({ 'ready', 'waiting', 'resumed', 'active' }) do
		backlog = backlog + call('ZCARD', queue.keys[place])
	end
	local minute = math.floor(state.changedAt / 60000)
	return { minute, state.arrivals, state.completed, state.failed, state.handled, state.handlingMs, backlog }
end

-- Call it before a change. The first change of each minute files the totals as they stood, which
-- is all that statistics cost.
local function changeQueue(queue)
	if queue.changed then
		return
	end
	local state = queue.state
	if math.floor(state.changedAt / 60000) < math.floor(now / 60000) then
		local totals = currentTotals(queue)
		call('ZADD', queue.keys.totals, totals[1], cjson.encode(totals))
		call('ZREMRANGEBYRANK', queue.keys.totals, 0, -31 * 24 * 60)
	end
	state.changedAt = math.max(state.changedAt, now)
	queue.changed = true
	saveQueue(queue)
end

-- `flag` is 'watchReady' or 'watchChanges'.
local function watchQueue(queue, flag)
	if not queue.state[flag] then
		queue.state[flag] = true
		saveQueue(queue)
	end
end

writers[#writers + 1] = function()
	for id, queue in pairs(unsavedQueues) do
		local state = queue.state
		if queue.gained and state.watchReady then
			state.watchReady = nil
			publish('ready:' .. state.key)
		end
		if queue.changed and state.watchChanges then
			state.watchChanges = nil
			publish('changed:' .. state.key)
		end
		call('HSET', catalogKey, id, cmsgpack.pack(state))
		queue.changed, queue.gained, unsavedQueues[id] = false, false, nil
	end
end

local function firstScore(key)
	return tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2])
end

local function earlier(first, second)
	return first and second and math.min(first, second) or first or second
end

local function findOverdue(requests)
	local ids
	for position = 1, #requests, 2 do
		local request = requests[position]
		for which = 1, request.queues and #request.queues or request.queue and 1 or 0 do
			local id = request.queues and request.queues[which] or request.queue
			local queue = openQueue(id)
			if queue and queue.state.timerAt and queue.state.timerAt <= now and not queue.overdue then
				queue.overdue = true
				ids = ids or {}
				ids[#ids + 1] = id
			end
		end
	end
	return ids or (call('ZCOUNT', keys.leases, '-inf', nowText) > 0 and {})
end

-- Serves `handle(request, queue)`, once all that has come due in the queue is done. A script about
-- several queues lists their IDs in `request.queues` and calls `serve(handle, findOverdue)`.
local function serveQueue(handle)
	return serve(function(request)
		return handle(request, requireQueue(request))
	end, findOverdue)
end
