-- Redis alone says where a resource is. A row in the archive counts unless its ID is in the queue's `shadowed`:
-- while it is on its way there, after it has come back, and once it is deleted. The score is 1 when the
-- row has been marked as not counting, for those who read with SQL.
--
-- Whoever changes rows holds the queue's lock in PostgreSQL, and has begun a turn here. The next turn
-- shuts out one who has stalled and lost the lock. Both sides count turns in `step`, so a higher count
-- in PostgreSQL shows that Redis has gone back in time.
local Context = require('core/modules/context')
local Edit = require('core/modules/edit')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Schedule = require('archive/modules/schedule')
local Writes = require('core/modules/writes')

local Turn = {}

-- A script that runs `handle(ctx, request, queue)` if it is still the turn `request.turn`. Refuses: turnOver.
function Turn.script(handle)
	return { findDue = Queues.findDue, handle = function(ctx, request)
		local queue = Queues.open(ctx, request.queue)
		if not queue or (queue.state.archive or {}).turn ~= request.turn then
			Context.refuse('turnOver')
		end
		Queues.save(ctx, queue)
		return handle(ctx, request, queue)
	end }
end

function Turn.rowCounts(queue, id)
	return not Load.one(queue, id) and not redis.call('ZSCORE', queue.keys.shadowed, id)
end

-- Makes a row's record one of Redis's again, without its value, result and files.
function Turn.putBack(ctx, queue, id, raw)
	local r, archive = Load.decode(queue, id, raw), queue.state.archive
	Queues.change(ctx, queue)
	queue.records[id], archive[r.status] = r, archive[r.status] - 1
	if r.reference ~= '' then
		Writes.buffer(ctx.additions, 'ZADD', queue.keys.byReference, '0', r.reference .. '\0' .. id)
		r.extra.shares = r.extra.shares or redis.call('ZSCORE', queue.keys.shared, Record.sharedMember(r.reference, id)) and true or nil
	end
	Edit.markDirty(ctx, r)
	Schedule.shadow(ctx, queue, id)
	return r
end

return Turn
