local Context = require('core/modules/context')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')
local Schedule = require('archive/modules/schedule')

local Locks = {}

Locks.KINDS = { 'read', 'write' }

function Locks.lockOwner(r, kind)
	local lock = r.extra[kind]
	if lock then
		return lock.owner
	end
	return r.taker ~= '' and r.extra.freed ~= kind and r.taker or nil
end

function Locks.isLockedAgainst(r, kind, request)
	local owner = Locks.lockOwner(r, kind)
	return owner ~= nil and owner ~= request.owner
end

-- The client waits on this refusal: for a wake-up, or until the lock could lift by itself.
function Locks.refuseLocked(ctx, r, kind)
	Records.watch(r)
	local lock = r.extra[kind]
	local recheckAt = lock and lock.releaseAt or tonumber(redis.call('ZSCORE', ctx.keys.leases, Locks.lockOwner(r, kind) or r.taker))
	Context.refuse('locked', { id = r.id, kind = kind, record = r.raw, recheckAt = recheckAt })
end

function Locks.requireUnlocked(ctx, r, kind, request)
	if Locks.isLockedAgainst(r, kind, request) then
		Locks.refuseLocked(ctx, r, kind)
	end
end

function Locks.requireNotRevoked(r, request)
	local revoked = request.run and r.extra.revoked and r.extra.revoked[request.run]
	if revoked then
		Context.refuse('revoked', { id = r.id, by = revoked.by, at = revoked.at })
	end
end

-- The resource that a run wants to change.
function Locks.requireResource(queue, request)
	local r = Records.load(queue, request.id) or Context.refuse('resourceNotFound', { id = request.id, archived = Schedule.archivedIn(queue) })
	Locks.requireNotRevoked(r, request)
	if request.takenOnly and r.taker ~= request.run then
		Context.refuse('notTaken', { id = r.id })
	end
	-- A worker's handlers share one run, so each also says which take is its own.
	if request.since and request.since ~= r.since and Record.isOpen(r) then
		Context.refuse('takenAgain', { id = r.id })
	end
	return r
end

function Locks.requireOpen(r)
	if not Record.isOpen(r) then
		Context.refuse('resourceFinished', { id = r.id, status = r.status })
	end
end

-- `wanted` is true, or a release time.
function Locks.setLock(r, kind, wanted, request)
	local extra, releaseAt = r.extra, wanted ~= true and wanted or nil
	local taking = r.taker == request.owner
	if taking and extra.freed == kind then
		extra.freed = nil
	end
	if taking and not releaseAt then
		extra[kind] = nil
	else
		extra[kind] = { owner = request.owner or '', actor = request.actor, run = request.run and true, releaseAt = releaseAt }
	end
end

-- For a run that reads or modifies the resource: it is in progress, and the run's failure costs an attempt.
function Locks.touch(r, runId)
	local extra = r.extra
	if r.taker ~= runId then
		extra.touched = extra.touched or {}
		extra.touched[runId] = extra.touched[runId] or r.status
	end
	if extra.retriedBy == runId then
		extra.retriedBy = nil
	end
	r.status = 'inProgress'
end

-- Removes an entry from a table such as `touched`, and the table with its last entry.
function Locks.removeEntry(owner, field, key)
	if owner[field] then
		owner[field][key] = nil
		owner[field] = next(owner[field]) and owner[field] or nil
	end
end

-- Ends all that ties the resource to the run. Dated locks stay.
function Locks.letGo(r, runId)
	local extra = r.extra
	if r.taker == runId then
		r.taker, extra.auto, extra.freed, extra.progress = '', nil, nil, nil
	end
	for _, kind in ipairs(Locks.KINDS) do
		if Record.runOfLock(extra[kind]) == runId then
			extra[kind] = nil
		end
	end
	Locks.removeEntry(extra, 'touched', runId)
	if extra.tried == runId then
		extra.tried = nil
	end
end

-- In a reusable queue nothing stays half done, so a resource is New as soon as no run has it.
function Locks.returnBorrowed(r, runId)
	Locks.letGo(r, runId)
	r.status = (Record.isInHands(r) or r.extra.touched) and r.status or 'new'
end

-- A live run lets go. An editor test does not get the resource again, and restores it at its end.
function Locks.handBack(ctx, r, run)
	local extra = r.extra
	if r.queue.state.reusable then
		return Locks.returnBorrowed(r, run.id)
	end
	local statusBefore = run.test and extra.touched and extra.touched[run.id]
	if r.taker == run.id and not run.test then
		extra.solo, run.gaveBack = nil, true
		Runs.save(ctx, run)
	end
	Locks.letGo(r, run.id)
	extra.leftBy, extra.unseenBy = run.id, extra.unseenBy ~= run.id and extra.unseenBy or nil
	if statusBefore then
		extra.touched, extra.tried = extra.touched or {}, run.id
		extra.touched[run.id] = statusBefore
	end
end

return Locks
