-- Gives a run what the failed run that it continues had in hand, whatever delay has been set since.
-- In: id, version, previousRun, taken ('trigger' or 'getNext') or locks, checkOnly.
-- Refuses: runEnded, resourceNotFound, resourceFinished, superseded, referenceReused, rewritten, setAside, locked, paused, outOfTurn.
local Context = require('core/modules/context')
local Get = require('resources/modules/get')
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')

-- Those of a group that was taken whole come back one by one, so the others of it are not in the way.
local function rejoinsBurst(r, run)
	local line, stages = Line.read(r.queue, r.extra.group), Layout.groupStages
	local heldId, oldestId = line:first(stages.held), nil
	if heldId then
		local held = Records.load(r.queue, heldId)
		return held.taker == run.id and held.extra.burst == r.extra.burst
	end
	for _, stage in ipairs({ stages.ready, stages.waiting, stages.queued }) do
		oldestId = Record.isOlder(line:first(stage), oldestId) and line:first(stage) or oldestId
	end
	return Record.isOlder(oldestId, r.id) and Records.load(r.queue, oldestId).extra.burst == r.extra.burst
end

local function isInTurn(ctx, r, run)
	local earlierId = not Record.isOpen(r) and r.extra.shares and redis.call('HGET', r.queue.keys.references, r.reference)
	local earlier = earlierId and Records.load(r.queue, earlierId)
	if r.extra.awaits or (earlier and Record.isOpen(earlier)) then
		return false
	end
	return Get.isInTurn(ctx, r) or (r.extra.burst and r.extra.group and rejoinsBurst(r, run))
end

return Queues.script(function(ctx, request, queue)
	local run = Runs.calling(ctx, request)
	Runs.requireKey(ctx, run)
	local r = Locks.requireResource(queue, request)
	if r.status == 'completed' then
		Locks.requireOpen(r)
	end
	if r.extra.aside or r.extra.split or (r.extra.review or {}).decision == 'rejected' then
		Context.refuse('setAside', { id = r.id, aside = r.extra.aside })
	end
	Reopen.requireNotSuperseded(r)
	Reopen.requireReferenceFree(r)
	if (r.extra.rewritten or 0) > (request.version or 0) then
		Context.refuse('rewritten', { id = r.id })
	end
	for _, kind in ipairs(Locks.KINDS) do
		local isLeftOver = r.extra[kind] and r.extra[kind].releaseAt and r.extra[kind].owner == request.previousRun
		if not isLeftOver and (request.taken or r.taker ~= '' or kind == 'read' or request.locks.write) then
			Locks.requireUnlocked(ctx, r, kind, request)
		end
	end
	local isPaused = Queues.isPaused(ctx, queue)
	if isPaused or not isInTurn(ctx, r, run) then
		Context.refuse(isPaused and 'paused' or 'outOfTurn', { id = r.id })
	elseif request.checkOnly then
		return
	end

	if r.status == 'failed' then
		Records.change(ctx, r, 'retried', request.actor)
		Reopen.reopen(ctx, r)
		Records.commit(ctx)
	end
	Records.edit(ctx, r)
	if r.extra.retrying then
		r.extra.notBefore, r.extra.retrying = nil, nil
	end
	for _, kind in ipairs(Locks.KINDS) do
		if r.extra[kind] and r.extra[kind].owner == request.previousRun then
			r.extra[kind].owner, r.extra[kind].actor = run.id, request.actor
		end
	end
	if request.taken then
		Take.takeRecord(ctx, r, run, request.actor, request.taken == 'trigger' and 'single', r.extra.burst)
		Runs.tally(ctx, run, 'taken', queue.state.reusable and 0 or 1)
	else
		Get.get(ctx, r, request)
	end
end)
