-- The steps of reconcile.ts, which makes a Redis that has gone back in time agree with the archive.
-- In: queue, turn, and one of
--   rows [{ id, version, status, reference, shares, split }], isFirstPass, followedUp (`<parent ID> <token>` -> whether
--       the archive has its follow-up)    Out: { read, void, removed, asks }; `asks` is what `followedUp` lacks
--   dangling [[reference, id]], which no row has
--   totals { completed, failed, step }
local Copies = require('resources/modules/copies')
local Family = require('family/modules/family')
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

-- Removing `r` may end the parents above it, or `r` itself. Each is to have one follow-up, which may be
-- archived already. Returns what must first be asked about that.
local function dropFollowUpsMade(ctx, r, followedUp)
	while r do
		local split = r.extra.aside == 'children' and r.extra.split
		local name = split and split.next and r.id .. ' ' .. split.token
		if name and followedUp[name] == nil then
			return name
		elseif name and followedUp[name] then
			Records.edit(ctx, r)
			split.next = nil
		end
		r = r.extra.member and Record.isOpen(r) and Records.loadAnywhere(ctx, r.extra.parent)
	end
end

local function removeOutdated(ctx, r, row)
	local split = r.extra.aside == 'children' and r.extra.split
	local hasEnded = split and row.split and row.split.token == split.token and Family.isDecided(row.split)
	local target = hasEnded and split.next and Queues.find(ctx, split.next.key)
	if target then
		Records.edit(ctx, r)
		Copies.followUp(ctx, r, target, Family.countsOf(row.split))
	end
	Remove.remove(ctx, r, row.status)
	ctx:commit()
	redis.call('ZREM', r.queue.keys.shadowed, row.id)
end

-- A row that is newer than the record says what has become of the resource, unless a run is at it again.
local function compare(ctx, request, queue)
	local ids, result = {}, { read = 0, void = {} }
	for position, row in ipairs(request.rows) do
		ids[position] = row.id
	end
	for position, r in Records.each(ctx, queue, ids) do
		local row = request.rows[position]
		if r and row.version > tonumber(r.version) and (request.restores or not Record.isInHands(r)) then
			result.asks = dropFollowUpsMade(ctx, r, request.followedUp)
			if result.asks then
				break
			-- A group's latest goes last, or those that it has superseded would fail for the lack of it.
			elseif not (r.extra.wasLatest and request.isFirstPass) then
				removeOutdated(ctx, r, row)
			end
			result.removed = true
		end
		result.read = position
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
