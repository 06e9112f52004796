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

-- Nothing but its turn in its group could keep it from being ready.
function Record.isFree(r)
	local extra = r.extra
	return r.taker == '' and not (extra.read or extra.write or extra.notBefore or extra.awaits or extra.tried or extra.aside)
end

-- Whether its Expires At counts now.
function Record.canExpire(r)
	return r.extra.expiresAt and not Record.isInHands(r) and r.extra.aside ~= 'children'
end

function Record.createdAt(r)
	return tonumber(string.match(r.origin, '%d+'))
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

function Record.sharedMember(reference, id, isOpen)
	return reference .. (isOpen and '\0open\0' or '\0done\0') .. Record.sortableId({ id = id })
end

function Record.idAtEndOf(queue, member)
	return queue.id .. '-' .. string.match(member, '%z0*(%d%Z*)$')
end

-- Whether there is a first ID, and it arrived before any second.
function Record.isOlder(id, otherId)
	return id ~= nil and (not otherId or tonumber(string.match(id, '-(%d+)')) < tonumber(string.match(otherId, '-(%d+)')))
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
