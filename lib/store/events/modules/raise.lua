-- Notes events for the commit to write. A queue's `state.listeners` has, by the ID of each listening trigger's
-- queue of events, { events (a set), tags, backlogSize, backlogAgeMs }. A queue with none raises nothing.
local Edit = require('core/modules/edit')
local Indexes = require('core/modules/indexes')
local Queues = require('queues/modules/queues')
local Times = require('core/modules/times')

local Raise = {}

local UNITS_PER_EVENT = 4

-- `event` is { type, reason }, and may have `source` (a queue) and `r`.
function Raise.to(ctx, eventQueueId, event)
	event.to, ctx.events[#ctx.events + 1], ctx.writeRecords = eventQueueId, event, Edit.commit
	ctx.budget = ctx.budget - UNITS_PER_EVENT
end

function Raise.about(ctx, r, kind, reason)
	for id, listener in pairs(r.queue.state.listeners or {}) do
		if listener.events[kind] and (not listener.tags or Indexes.matchesView(listener.tags, Indexes.setOf(r.extra.tags))) then
			Raise.to(ctx, id, { type = kind, reason = reason, source = r.queue, r = r })
		end
	end
end

-- For a resource that comes with a Due By which the queue's timer has already passed.
function Raise.ifLate(ctx, r)
	local dueBy, after = r.extra.dueBy, r.queue.state.overdueAfter
	if dueBy and after and dueBy <= after then
		Raise.about(ctx, r, 'overdue')
	elseif dueBy and after then
		Times.wakeBy(r.queue, dueBy)
	end
end

-- Raises `kind` when a measure has passed the listener's limit, once until it is back under it.
function Raise.onCrossing(ctx, queue, id, kind, isAbove, reason)
	local listener = queue.state.listeners[id]
	local above = listener.above or {}
	if isAbove and not above[kind] then
		Raise.to(ctx, id, { type = kind, reason = reason, source = queue })
	end
	if isAbove ~= (above[kind] or false) then
		above[kind] = isAbove or nil
		listener.above = next(above) and above or nil
		Queues.save(ctx, queue)
	end
end

return Raise
