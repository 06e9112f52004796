-- A queue is { id, keys, state, records (those loaded so far) }. Its state is stored as MessagePack:
--   key, revision, createdAt, changedAt
--   maxAttempts, retryDelayMs, retentionMs, archiveAfterMs, failedQueue, paused, groups, reusable     the settings that scripts need
--   epoch        rises when maxAttempts changes; see core/layout.ts
--   arrivals     how many resources it has ever had
--   held         how many are in a live run's hands
--   timerAt      nothing is due before this
--   completed, failed, handled, handlingMs     running totals
--   backlog, peak                              open resources, and their most in the minute of changedAt
--   cameFinished how many were imported as completed or failed, which those totals leave out
--   watchReady, watchChanges                   someone wants one wake-up
--   pausedUntil, pausesGroups                  a Postpone has paused it; or has ever paused a group
--   rotates, tickets, unsettled, groupSweep    see rotation.lua, settle.lua and timers.lua in groups/modules
--   listeners, overdueAfter, overdueId         see events/modules
--   eventsFor, droppedEvents, dropAt           of a queue of events: its launch condition, and when it goes
--   archive, archiveAt                         see archive/modules
--   views, tagged, sweepAfter, inbox           see views.lua, delete-queue.lua, timers.lua and inbox.lua
local Context = require('core/modules/context')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')

local Queues = {}

function Queues.wrap(ctx, id, state)
	local queue = { id = id, keys = Keys.under(ctx.prefix .. id .. ':'), state = state, records = {}, changed = false, gained = false, backlogGain = 0 }
	ctx.queues[id] = queue
	return queue
end

function Queues.open(ctx, id)
	if ctx.queues[id] == nil then
		local packed = id == ctx.firstQueueId and ctx.firstQueue or redis.call('HGET', ctx.keys.catalog, id)
		ctx.queues[id] = packed and Queues.wrap(ctx, id, cmsgpack.unpack(packed))
	end
	return ctx.queues[id] or nil
end

function Queues.find(ctx, nameKey)
	local id = redis.call('HGET', ctx.keys.names, nameKey)
	return id and Queues.open(ctx, id) or nil
end

function Queues.require(ctx, request)
	local queue = Queues.open(ctx, request.queue)
	if not queue or queue.state.revision ~= request.revision then
		Context.refuse('stale')
	end
	return queue
end

local function writeQueues(ctx)
	for id, queue in pairs(ctx.unsavedQueues) do
		local state = queue.state
		if queue.gained and state.watchReady then
			state.watchReady = nil
			ctx:publish('ready:' .. state.key)
		end
		if queue.changed and state.watchChanges then
			state.watchChanges = nil
			ctx:publish('changed:' .. state.key)
		end
		if queue.backlogGain ~= 0 then
			state.backlog, queue.backlogGain = state.backlog + queue.backlogGain, 0
			state.peak = math.max(state.peak, state.backlog)
		end
		redis.call('HSET', ctx.keys.catalog, id, cmsgpack.pack(state))
		queue.changed, queue.gained, ctx.unsavedQueues[id] = false, false, nil
	end
end

-- Has the state written at the next commit.
function Queues.save(ctx, queue)
	ctx.unsavedQueues[queue.id], ctx.writeQueues = queue, writeQueues
end

function Queues.currentTotals(queue)
	local state, backlog = queue.state, 0
	for _, place in ipairs(Layout.openPlaces) do
		backlog = backlog + redis.call('ZCARD', queue.keys[place])
	end
	local minute = math.floor(state.changedAt / 60000)
	return { minute, state.arrivals, state.completed, state.failed, state.handled, state.handlingMs, backlog, state.peak }
end

-- Call it before a change. The first change of each minute stores the totals as they stood, which
-- is all that statistics cost.
function Queues.change(ctx, queue)
	if queue.changed then
		return
	end
	local state = queue.state
	local isNewMinute = math.floor(state.changedAt / 60000) < math.floor(ctx.now / 60000)
	if isNewMinute or not state.peak then
		local totals = Queues.currentTotals(queue)
		state.backlog, state.peak = totals[7], totals[7]
		if isNewMinute then
			redis.call('ZADD', queue.keys.totals, totals[1], cjson.encode(totals))
			redis.call('ZREMRANGEBYRANK', queue.keys.totals, 0, -31 * 24 * 60)
		end
	end
	state.changedAt = math.max(state.changedAt, ctx.now)
	queue.changed = true
	Queues.save(ctx, queue)
end

-- No operation on the queue runs until inbox.lua has dealt with the entry.
function Queues.addToInbox(ctx, queue, entry)
	redis.call('RPUSH', queue.keys.inbox, cjson.encode(entry))
	queue.state.inbox, queue.state.timerAt, queue.gained = true, ctx.now, true
	Queues.change(ctx, queue)
end

-- Whether a take must wait for work that was too much for the call that caused it.
function Queues.isBehind(queue)
	return queue.state.inbox or queue.state.unsettled
end

function Queues.isPaused(ctx, queue)
	return queue.state.paused or (queue.state.pausedUntil or 0) > ctx.now or nil
end

-- `flag` is 'watchReady' or 'watchChanges'.
function Queues.watch(ctx, queue, flag)
	if not queue.state[flag] then
		queue.state[flag] = true
		Queues.save(ctx, queue)
	end
end

-- The queues of these requests in which a timer is due, or an empty list if only a lease has run out.
-- Once that has been processed, only unfinished work holds a call up again, or a busy queue would starve it.
function Queues.findDue(ctx, requests)
	local ids
	for position = 1, #requests, 2 do
		local request = requests[position]
		for which = 1, request.queues and #request.queues or request.queue and 1 or 0 do
			local id = request.queues and request.queues[which] or request.queue
			local queue = Queues.open(ctx, id)
			local state = queue and queue.state
			if state and (state.inbox or state.unsettled or not ctx.hasProcessedDue and state.timerAt and state.timerAt <= ctx.now) and not queue.overdue then
				queue.overdue = true
				ids = ids or {}
				ids[#ids + 1] = id
			end
		end
	end
	return ids or (not ctx.hasProcessedDue and redis.call('ZCOUNT', ctx.keys.leases, '-inf', ctx.nowText) > 0 and {})
end

-- A script about one queue. `handle(ctx, request, queue)` runs once all that is due there has been done.
function Queues.script(handle)
	return { findDue = Queues.findDue, handle = function(ctx, request)
		return handle(ctx, request, Queues.require(ctx, request))
	end }
end

return Queues
