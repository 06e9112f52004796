-- What a person can do and a run cannot.
local Attempts = require('resources/modules/attempts')
local Context = require('core/modules/context')
local Ending = require('runs/modules/ending')
local Fields = require('resources/modules/fields')
local Held = require('runs/modules/held')
local Layout = require('core/modules/layout')
local Locks = require('resources/modules/locks')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')

local Override = {}

-- Takes the resource from a run, whose later writes are then refused.
local function revoke(ctx, r, runId, actor)
	local revoked = r.extra.revoked or {}
	for other in pairs(revoked) do
		revoked[other] = Runs.live(ctx, other) and revoked[other] or nil
	end
	revoked[runId] = Runs.live(ctx, runId) and { by = actor, at = ctx.now } or nil
	r.extra.revoked = next(revoked) and revoked or nil
	r.status = r.taker == runId and 'new' or r.status
	ctx.deprivedRuns = ctx.deprivedRuns or {}
	local loss = ctx.deprivedRuns[runId] or { actor = actor }
	ctx.deprivedRuns[runId] = loss
	if r.queue.state.reusable then
		loss.borrowed = Held.isInHandsOf(r, runId) and r.id or loss.borrowed
		Locks.returnBorrowed(r, runId)
	else
		loss.work = true
		Locks.letGo(r, runId)
	end
end

local function holdsAny(ctx, run)
	local ids, holds = Held.somePage(ctx, run.id), false
	local visited = Held.visit(ctx, ids, function(r)
		holds = holds or (Held.isInHandsOf(r, run.id) and not r.queue.state.reusable)
	end)
	return holds or #visited < #ids or #ids == Held.PAGE
end

-- Ends a run that must not go on without what a person has taken, at no cost to its resources.
-- Returns true when it is gone.
function Override.endDeprivedRun(ctx, run, whatWas, actor)
	run.stop = { reason = whatWas .. ' taken from it by "' .. cjson.decode(actor)[2] .. '".', at = ctx.now }
	return Ending.continue(ctx, run, { outcome = 'revoked', reason = run.stop.reason, takenAway = true })
end

-- An execution whose resources have all been taken away would only do their work a second time.
-- One that has lost what it borrowed would use it beside the next borrower.
function Override.endEmptiedRuns(ctx)
	ctx:commit()
	for runId, loss in pairs(ctx.deprivedRuns or {}) do
		local run = Runs.live(ctx, runId)
		ctx.deprivedRuns[runId] = nil
		local isExecution = run and (run.launch or run.inExecution)
		if isExecution and loss.borrowed then
			Override.endDeprivedRun(ctx, run, 'The borrowed resource ' .. loss.borrowed .. ' was', loss.actor)
		elseif isExecution and loss.work and not holdsAny(ctx, run) then
			Override.endDeprivedRun(ctx, run, 'Its resources were', loss.actor)
		end
	end
end

local function revokeLock(ctx, r, kind, actor)
	local lock, owner = r.extra[kind], Locks.lockOwner(r, kind)
	if owner and (not lock or lock.run) then
		revoke(ctx, r, owner, actor)
	end
end

function Override.revokeAll(ctx, r, actor)
	if r.taker ~= '' then
		revoke(ctx, r, r.taker, actor)
	end
	for _, kind in ipairs(Locks.KINDS) do
		if Record.runOfLock(r.extra[kind]) then
			revokeLock(ctx, r, kind, actor)
		end
	end
	r.extra.touched = nil
end

-- A retry delay is the queue's own, but a Not Before date is someone's decision.
local function endsWait(r, changes)
	return changes.requeue and (r.extra.retrying or changes.clearNotBefore)
end

-- Whether a requeue or a release would leave the resource as it is.
function Override.isNeedless(r, changes)
	if r.taker ~= '' or r.extra.read or r.extra.write then
		return false
	end
	local isSetAside = r.extra.tried or (r.extra.notBefore and endsWait(r, changes))
	return changes.release or (changes.requeue and r.status == 'new' and not isSetAside)
end

local NO_LOCKS = { read = false, write = false }

-- `changes` is { status, reason, value, priority, tags, locks }, or { requeue, clearNotBefore } or { release }.
function Override.apply(ctx, r, changes, request)
	local actor = request.actor
	local status = changes.requeue and 'new' or changes.status
	local locks = (changes.requeue or changes.release) and NO_LOCKS or changes.locks
	local moving = status and status ~= r.status
	local finishing = moving and not Layout.isOpen[status]
	local isLent = r.queue.state.reusable
	if finishing and isLent then
		Context.refuse('reusable', { id = r.id })
	elseif moving then
		if not finishing and not Record.isOpen(r) then
			Reopen.requireNotSuperseded(r)
		end
		Reopen.requireReferenceFree(r)
	end
	if locks and (locks.read or locks.write) and (finishing or not (moving or Record.isOpen(r))) then
		Context.refuse('resourceFinished', { id = r.id, status = status or r.status })
	end

	local event = changes.requeue and 'givenBack' or changes.release and 'unlocked' or 'edited'
	Records.change(ctx, r, event, actor, { fields = Fields.changed(changes) })
	local rewrites = Fields.isNewValue(ctx, r, changes)
	if rewrites then
		Record.noteRewritten(r, r.extra)
		-- Nobody has approved the new value.
		r.extra.approved, r.extra.review = nil, (r.extra.aside == 'review' or not Record.isOpen(r)) and r.extra.review or nil
	end
	Fields.set(ctx, r, changes)
	-- A run would go on to close a value that it has never seen.
	if moving or (rewrites and not isLent and Record.isInHands(r)) then
		Override.revokeAll(ctx, r, actor)
		if not Record.isOpen(r) then
			Reopen.reopen(ctx, r)
		end
	end
	if moving and r.extra.aside then
		r.extra.split, r.extra.review = finishing and r.extra.split or nil, r.extra.aside ~= 'review' and r.extra.review or nil
		r.extra.aside = nil
	end
	for kind, wanted in pairs(locks or {}) do
		revokeLock(ctx, r, kind, actor)
		r.extra[kind] = nil
		if wanted then
			Locks.setLock(r, kind, wanted, request)
		end
	end
	if changes.requeue then
		r.extra.tried = nil
	end
	if endsWait(r, changes) then
		r.extra.notBefore, r.extra.retrying = nil, nil
	end

	local reason = changes.reason ~= '' and changes.reason or nil
	if finishing then
		Attempts.finish(ctx, r, actor, nil, status == 'failed' and (reason or 'A person marked it as failed') or nil, 'business')
	elseif moving then
		r.status = status
	elseif r.status == 'failed' then
		r.extra.reason = reason or r.extra.reason
	end
end

return Override
