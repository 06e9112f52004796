-- Gives a run what the failed run that it continues had in hand, whatever delay has been set since.
-- In: id, version, previousRun, taken ('trigger' or 'getNext') or locks, checkOnly.
-- Refuses: runEnded, resourceNotFound, resourceFinished, referenceReused, rewritten, locked, paused, outOfTurn.
local Context = require('core/modules/context')
local Get = require('resources/modules/get')
local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')

local function isOutOfTurn(r)
	if Record.isOpen(r) then
		return Record.isOutOfTurn(r)
	end
	local earlierId = r.extra.shares and redis.call('HGET', r.queue.keys.references, r.reference)
	if earlierId and Record.isOpen(Records.load(r.queue, earlierId)) then
		return true
	elseif not r.extra.group then
		return false
	end
	local currentId = redis.call('HGET', r.queue.keys.turns, r.extra.group)
	local current = currentId and Records.load(r.queue, currentId)
	return current and (Record.isInHands(current) or Record.arrivalOf(current) < Record.arrivalOf(r))
end

return Queues.script(function(ctx, request, queue)
	local run = Runs.calling(ctx, request)
	local r = Locks.requireResource(queue, request)
	if r.status == 'completed' then
		Locks.requireOpen(r)
	end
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
	if queue.state.paused or isOutOfTurn(r) then
		Context.refuse(queue.state.paused and 'paused' or 'outOfTurn', { id = r.id })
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
		Take.takeRecord(ctx, r, run, request.actor, request.taken == 'trigger' and 'single')
		Runs.tally(ctx, run, 'taken', 1)
	else
		Get.get(ctx, r, request)
	end
end)
