-- Which triggers listen for events. The hash `listeners` has, by launch condition, { queue (the ID of its
-- queue of events), sources (name keys), listener (see raise.lua), definition, isFull }.
local Queues = require('queues/modules/queues')
local Raise = require('events/modules/raise')

local Listeners = {}

function Listeners.load(ctx, conditionId)
	local stored = redis.call('HGET', ctx.keys.listeners, conditionId)
	return stored and cjson.decode(stored) or nil
end

function Listeners.all(ctx)
	local entries, all = redis.call('HGETALL', ctx.keys.listeners), {}
	for at = 1, #entries, 2 do
		all[entries[at]] = cjson.decode(entries[at + 1])
	end
	return all
end

-- Nil removes it. A queue of events has no listeners, so an event's own failure raises none.
local function setListener(ctx, queue, eventQueueId, listener)
	if not queue or queue.state.eventsFor then
		return
	end
	local state, hearsOverdue = queue.state, false
	local listeners = state.listeners or {}
	listeners[eventQueueId] = listener and cjson.decode(cjson.encode(listener))
	for _, each in pairs(listeners) do
		hearsOverdue = hearsOverdue or each.events.overdue
	end
	state.listeners, state.timerAt = next(listeners) and listeners or nil, ctx.now
	state.overdueAfter, state.overdueId = hearsOverdue and (state.overdueAfter or ctx.now) or nil, hearsOverdue and state.overdueId or nil
	Queues.save(ctx, queue)
end

local function indexOf(list, wanted)
	for position, each in ipairs(list) do
		if each == wanted then
			return position
		end
	end
end

-- Stores the entry or, with nil, removes it.
function Listeners.set(ctx, conditionId, entry)
	local before = Listeners.load(ctx, conditionId)
	for _, key in ipairs(before and before.sources or {}) do
		if not (entry and entry.queue == before.queue and indexOf(entry.sources, key)) then
			setListener(ctx, Queues.find(ctx, key), before.queue, nil)
		end
	end
	if not entry then
		return redis.call('HDEL', ctx.keys.listeners, conditionId)
	end
	for _, key in ipairs(entry.sources) do
		setListener(ctx, Queues.find(ctx, key), entry.queue, entry.listener)
	end
	redis.call('HSET', ctx.keys.listeners, conditionId, cjson.encode(entry))
end

-- For a queue that has just been created under a name that triggers listen to.
function Listeners.attach(ctx, queue)
	for _, entry in pairs(Listeners.all(ctx)) do
		if indexOf(entry.sources, queue.state.key) then
			setListener(ctx, queue, entry.queue, entry.listener)
		end
	end
end

-- Raises an event of no one resource, once for each trigger that listens to any of these queues.
function Listeners.raise(ctx, keys, kind, reason)
	for _, entry in pairs(Listeners.all(ctx)) do
		for _, key in ipairs(entry.listener.events[kind] and keys or {}) do
			if indexOf(entry.sources, key) then
				Raise.to(ctx, entry.queue, { type = kind, reason = reason, source = Queues.find(ctx, key) })
				break
			end
		end
	end
end

return Listeners
