-- The order of takes in a queue that rotates, because its groups take turns or it is reusable. Whatever
-- becomes ready there draws a ticket, which stands in for its arrival. Searches page by rank, so only
-- views are in this order, and every take from such a queue goes through one.
local Layout = require('core/modules/layout')
local Record = require('core/modules/record')

local Rotation = {}

-- Tickets use the first half of a priority's ranks, and the second for those that are behind.
local TICKETS = Layout.ranksPerPriority / 2

function Rotation.isFair(queue)
	return queue.state.groups and queue.state.groups.fair
end

-- Only one of a group's ready resources stands in the line, or a group with many would get many turns.
function Rotation.isBehind(r)
	return r.extra.group and not r.extra.leads and Rotation.isFair(r.queue)
end

function Rotation.place(r, isReady)
	local extra, state = r.extra, r.queue.state
	if not isReady then
		extra.ticket, extra.leads = nil, nil
	elseif state.rotates and not extra.ticket then
		-- Those from before the queue rotated have only their arrival, and go first.
		state.tickets = math.max(state.tickets or 0, state.arrivals) + 1
		extra.ticket = state.tickets
	end
end

function Rotation.scoreOf(r)
	if not r.queue.state.rotates then
		return r.rank
	end
	local arrival = Record.arrivalOf(r)
	return string.format('%d', r.rank - arrival + (r.extra.ticket or arrival) % TICKETS + (Rotation.isBehind(r) and TICKETS or 0))
end

-- The same order below zero, for a view in which the scores above are times.
function Rotation.dueScoreOf(r)
	return string.format('%d', Rotation.scoreOf(r) - Layout.ranksPerPriority)
end

return Rotation
