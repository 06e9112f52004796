-- Begins a turn; see modules/turn.lua. With `moves`, it also replies with a page of what is due to move.
-- In: queue, createdAt, archive (its ID), turn, step (PostgreSQL's), moves, rewrites.
-- Refuses: turnOver, otherArchive, lacksKey.
-- Out: { isBehind } or { step, source, retentionMs, rewrites, digests, more, returned, deleted }.
local Context = require('core/modules/context')
local Family = require('family/modules/family')
local Key = require('encryption/modules/key')
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Schedule = require('archive/modules/schedule')
local Writes = require('core/modules/writes')

local PAGE, FILE_BYTES_PER_UNIT = 500, 32768
local IMPORT_MS = 3600000

local function enrol(ctx, queue)
	local state = queue.state
	state.archive = { completed = 0, failed = 0, step = 0 }
	if not state.retentionMs then
		state.sweepAfter, state.timerAt = '', ctx.now
	end
end

-- A group's failed latest must be told of a newer one, and those that failed with it go back with it.
local function awaitsItsGroup(r)
	local latest = r.status == 'failed' and r.extra.endedWith and Records.load(r.queue, r.extra.supersededBy) or r
	return latest.extra.wasLatest
end

-- It may also owe a copy or still count its children, or more with its reference may come in its import.
local function mustStay(ctx, r)
	local extra = r.extra
	return awaitsItsGroup(r) or extra.copyTo or extra.followUpTo or (extra.split and Family.openOf(extra.split) > 0)
		or (type(extra.shares) == 'string' and ctx.now - r.since < IMPORT_MS)
end

-- `archive.passed` is how many at the front have had to stay. They are looked at again from `passedUntil` on.
local function pick(ctx, queue)
	local archive, digests, read = queue.state.archive, {}, 0
	if (archive.passedUntil or math.huge) <= ctx.now then
		archive.passed, archive.passedUntil = nil, nil
	end
	local cutoff = string.format('%d', ctx.now - Schedule.delayOf(queue))
	local ids = redis.call('ZRANGEBYSCORE', queue.keys.finished, '-inf', cutoff, 'LIMIT', archive.passed or 0, PAGE)
	for position, r in Records.each(ctx, queue, ids) do
		read = position
		if mustStay(ctx, r) then
			archive.passed = (archive.passed or 0) + 1
		else
			digests[#digests + 1] = redis.sha1hex(r.raw)
			Writes.buffer(ctx.additions, 'ZADD', queue.keys.shadowed, '0', r.id)
			ctx:addToReply(r, 'results')
			ctx.budget = ctx.budget - (r.extra.files and redis.call('HSTRLEN', queue.keys.files, r.id) / FILE_BYTES_PER_UNIT or 0)
		end
	end
	Writes.flush(ctx.additions)
	return digests, read == PAGE or read < #ids
end

return { findDue = Queues.findDue, handle = function(ctx, request)
	local queue = Queues.open(ctx, request.queue)
	local archiveId, source = string.match(redis.call('HGET', ctx.keys.catalog, 'archive') or '', '(%S+) (%S+)')
	if not queue or queue.state.createdAt ~= request.createdAt then
		Context.refuse('turnOver')
	elseif archiveId ~= request.archive then
		Context.refuse('otherArchive')
	elseif request.moves or request.rewrites then
		Key.require(ctx)
	end
	if not queue.state.archive then
		enrol(ctx, queue)
	end
	local archive = queue.state.archive
	archive.turn = request.turn
	Queues.save(ctx, queue)
	if request.step > archive.step then
		return { isBehind = true, source = source }
	end
	archive.step = archive.step + 1

	local result = { step = archive.step, source = source, retentionMs = queue.state.retentionMs, returned = {}, deleted = {} }
	for _, id in ipairs(redis.call('ZRANGEBYSCORE', queue.keys.shadowed, '0', '0', 'LIMIT', 0, PAGE)) do
		table.insert(redis.call('HEXISTS', queue.keys.records, id) == 1 and result.returned or result.deleted, id)
	end
	if request.moves then
		result.rewrites = ctx.keyChange and true
		result.digests, result.more = pick(ctx, queue)
	end
	return result
end }
