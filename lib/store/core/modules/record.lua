-- What can be told from a record alone.
local Layout = require('core/modules/layout')

local Record = {}

function Record.isOpen(r)
	return Layout.isOpen[r.status]
end

-- The run whose end lifts this lock.
function Record.runOfLock(lock)
	return lock and lock.run and not lock.releaseAt and lock.owner
end

function Record.isInHands(r)
	return r.taker ~= '' or Record.runOfLock(r.extra.read) or Record.runOfLock(r.extra.write)
end

-- An ID is `<queue ID>-<arrival>` and a mark, which those from format 1 lack; see add.lua.
function Record.arrivalOf(r)
	return tonumber(string.match(r.id, '-(%d+)'))
end

-- Its ID as it sorts by arrival in an index, and back.
function Record.sortableId(r)
	local arrival, mark = string.match(r.id, '-(%d+)(.*)')
	return string.format('%010d', arrival) .. mark
end

function Record.idAtEndOf(queue, member)
	return queue.id .. '-' .. string.match(member, '%z0*(%d%Z*)$')
end

-- An older one of its group or with its reference goes first.
function Record.isOutOfTurn(r)
	return r.extra.blocked or r.extra.awaits
end

-- Runs that had the old value must not close the new one. `before` is the `extra` that it had.
function Record.noteRewritten(r, before)
	r.extra.rewritten, r.extra.unseenBy = tonumber(r.version), before.leftBy or before.unseenBy
end

function Record.queueIdOf(id)
	return string.match(id, '^[^-]+')
end

function Record.priorityOf(r)
	return (Record.arrivalOf(r) - r.rank) / Layout.ranksPerPriority
end

return Record
