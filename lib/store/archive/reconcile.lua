-- The steps of reconcile.ts, which makes a Redis that has gone back in time agree with the archive.
-- In: queue, turn, and one of
--   rows [{ id, version, status, reference, shares }]    Out: { read, void, removed }
--   dangling [[reference, id]], which no row has
--   totals { completed, failed, step }
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Queues = require('queues/modules/queues')
local Remove = require('resources/modules/remove')
local Schedule = require('archive/modules/schedule')
local Turn = require('archive/modules/turn')
local Turns = require('core/modules/turns')

local function claim(queue, row)
	queue.state.arrivals = math.max(queue.state.arrivals, Record.arrivalOf(row))
	if row.status == 'completed' and row.reference ~= '' then
		redis.call('HSETNX', queue.keys.references, row.reference, row.id)
		if row.shares then
			redis.call('ZADD', queue.keys.shared, '0', Record.sharedMember(row.reference, row.id))
		end
	end
end

-- A row that is newer than the record says what has become of the resource, unless a run is at it again.
local function compare(ctx, request, queue)
	local ids, result = {}, { read = 0, void = {} }
	for position, row in ipairs(request.rows) do
		ids[position] = row.id
	end
	for position, r in Records.each(ctx, queue, ids) do
		local row = request.rows[position]
		result.read = position
		if r and row.version > tonumber(r.version) and (request.restores or not Record.isInHands(r)) then
			Remove.remove(ctx, r, row.status)
			ctx:commit()
			redis.call('ZREM', queue.keys.shadowed, row.id)
			result.removed = true
		end
		if Turn.rowCounts(queue, row.id) then
			claim(queue, row)
		else
			Schedule.shadow(ctx, queue, row.id)
			result.void[#result.void + 1] = row.id
		end
	end
	Queues.save(ctx, queue)
	return result
end

local function unblock(ctx, queue, reference, id)
	local wasShared = redis.call('ZREM', queue.keys.shared, Record.sharedMember(reference, id)) == 1
	if redis.call('HGET', queue.keys.references, reference) ~= id then
		return
	elseif wasShared then
		Turns.passInReference(ctx, Records, queue, reference)
	else
		redis.call('HDEL', queue.keys.references, reference)
	end
end

return Turn.script(function(ctx, request, queue)
	if request.rows then
		return compare(ctx, request, queue)
	end
	for _, entry in ipairs(request.dangling or {}) do
		if redis.call('HEXISTS', queue.keys.records, entry[2]) == 0 then
			unblock(ctx, queue, entry[1], entry[2])
		end
	end
	if request.totals then
		local archive, totals = queue.state.archive, request.totals
		archive.completed, archive.failed, archive.step = totals.completed, totals.failed, math.max(archive.step, totals.step)
		Schedule.by(ctx, queue, ctx.now)
	end
end)
