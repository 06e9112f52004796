-- Writes events. Each is a resource in the queue of the trigger that listens, so it is delivered like any.
local Add = require('resources/modules/add')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Raise = require('events/modules/raise')
local Record = require('core/modules/record')

local Events = {}

-- Events are written on a full Redis too. So only the first in a backlog carry a copy of their
-- resource, and only a small one. The others are given the resource as it is on delivery.
local BACKLOG_WITH_COPIES = 10000

function Events.checkBacklog(ctx, queue)
	Queues.change(ctx, queue)
	local backlog = queue.state.backlog + queue.backlogGain
	for id, listener in pairs(queue.state.listeners) do
		if listener.backlogSize then
			local reason = string.format('More than %d resources are open', listener.backlogSize)
			Raise.onCrossing(ctx, queue, id, 'backlogSize', backlog > listener.backlogSize, reason)
		end
	end
end

local function copyInto(stored, r)
	local value = not r.extra.size and #r.raw <= Add.LARGE_VALUE and redis.call('HGET', r.queue.keys.values, r.id)
	if value then
		stored.record, stored.result = r.raw, r.status == 'completed' and redis.call('HGET', r.queue.keys.results, r.id) or nil
	end
	return value
end

local function write(ctx, event, written)
	local queue, r = Queues.open(ctx, event.to), event.r
	if not queue or (queue.state.dropAt or math.huge) <= ctx.now or (event.type == 'overdue' and not Record.isOpen(r)) then
		return
	end
	Queues.change(ctx, queue)
	local state = queue.state
	local backlog = state.backlog + queue.backlogGain + (written[queue] or 0)
	if backlog >= Layout.eventBacklog then
		state.droppedEvents = state.droppedEvents + 1
		return
	end
	local stored = { type = event.type, reason = event.reason, queue = event.source and redis.call('HGET', ctx.keys.titles, event.source.id) }
	-- A read lock that was asked for by name withholds the value, which the event would show.
	local value = r and backlog < BACKLOG_WITH_COPIES and not r.extra.read and copyInto(stored, r)
	Add.record(ctx, queue, Add.originOf(ctx, Layout.system), nil, nil, { event = stored, parent = r and r.id, tags = { event.type } }, value or 'null')
	written[queue] = (written[queue] or 0) + 1
end

-- Call it when all records are written.
function Events.write(ctx)
	for queue in pairs(ctx.listenedQueues) do
		ctx.listenedQueues[queue] = nil
		Events.checkBacklog(ctx, queue)
	end
	local events, written = ctx.events, {}
	ctx.events = {}
	for _, event in ipairs(events) do
		write(ctx, event, written)
	end
end

return Events
