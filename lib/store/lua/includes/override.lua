-- What a person can do and a run cannot.
--@include end-run
--@include fields
--@include reopen

local deprivedRuns = {}

-- Takes the resource from a run, whose later writes are then refused.
local function revoke(r, runId, actor)
	local revoked = r.x.revoked or {}
	for other in pairs(revoked) do
		revoked[other] = liveRun(other) and revoked[other] or nil
	end
	revoked[runId] = liveRun(runId) and { by = actor, at = now } or nil
	r.x.revoked = next(revoked) and revoked or nil
	r.status = r.taker == runId and 'new' or r.status
	letGo(r, runId)
	deprivedRuns[runId] = actor
end

local function holdsAny(run)
	local ids = call('SRANDMEMBER', heldKey(run.id), END_PAGE)
	for _, r in ipairs(loadAcrossQueues(ids)) do
		if r.taker == run.id or hasLockOf(r, run.id) then
			return true
		end
	end
	return #ids == END_PAGE
end

-- An execution whose resources have all been taken away would only do their work a second time.
local function endEmptiedRuns()
	commit()
	for runId, actor in pairs(deprivedRuns) do
		local run = liveRun(runId)
		deprivedRuns[runId] = nil
		if run and (run.launch or run.inExecution) and not holdsAny(run) then
			run.stop = { reason = 'Its resources were taken from it by "' .. cjson.decode(actor)[2] .. '".', at = now }
			endRun(run, { outcome = 'revoked', reason = run.stop.reason, takenAway = true })
		end
	end
end

local function revokeLock(r, kind, actor)
	local lock, owner = r.x[kind], lockOwner(r, kind)
	if owner and (not lock or lock.run) then
		revoke(r, owner, actor)
	end
end

local function revokeAll(r, actor)
	if r.taker ~= '' then
		revoke(r, r.taker, actor)
	end
	for _, kind in ipairs(LOCK_KINDS) do
		if runOfLock(r.x[kind]) then
			revokeLock(r, kind, actor)
		end
	end
	r.x.touched = nil
end

local function hasLock(r)
	return r.taker ~= '' or r.x.read or r.x.write
end

local NO_LOCKS = { read = false, write = false }

-- `changes` is { status, reason, value, priority, tags, locks }, or { requeue } or { release }.
local function override(r, changes, request)
	local actor = request.actor
	local status = changes.requeue and 'new' or changes.status
	local locks = (changes.requeue or changes.release) and NO_LOCKS or changes.locks
	local moving = status and status ~= r.status
	local finishing = moving and (status == 'completed' or status == 'failed')
	if moving then
		requireReferenceFree(r)
	end
	if locks and (locks.read or locks.write) and (finishing or not (moving or isOpen(r))) then
		refuse('resourceFinished', { id = r.id, status = status or r.status })
	end

	local event = changes.requeue and 'givenBack' or changes.release and 'unlocked' or 'edited'
	change(r, event, actor, { fields = changedFields(changes) })
	setFields(r, changes)
	if moving then
		revokeAll(r, actor)
		if not isOpen(r) then
			reopen(r)
		end
	end
	for kind, wanted in pairs(locks or {}) do
		revokeLock(r, kind, actor)
		r.x[kind] = nil
		if wanted then
			setLock(r, kind, wanted, request)
		end
	end
	if changes.requeue then
		r.x.notBefore, r.x.retrying, r.x.tried = nil, nil, nil
	end

	local reason = changes.reason ~= '' and changes.reason or nil
	if finishing then
		finish(r, actor, nil, status == 'failed' and (reason or 'A person marked it as failed') or nil)
	elseif moving then
		r.status = status
	elseif r.status == 'failed' then
		r.x.reason = reason or r.x.reason
	end
end
