--@include records
--@include runs

local LOCK_KINDS = { 'read', 'write' }

local function lockOwner(r, kind)
	local lock = r.x[kind]
	if lock then
		return lock.owner
	end
	return r.taker ~= '' and r.x.freed ~= kind and r.taker or nil
end

local function isLockedAgainst(r, kind, request)
	local owner = lockOwner(r, kind)
	return owner ~= nil and owner ~= request.owner
end

-- The client waits on this refusal: for a wake-up, or until the lock could lift by itself.
local function refuseLocked(r, kind)
	watch(r)
	local lock = r.x[kind]
	local recheckAt = lock and lock.releaseAt or tonumber(call('ZSCORE', keys.leases, lockOwner(r, kind) or r.taker))
	refuse('locked', { id = r.id, kind = kind, record = r.raw, recheckAt = recheckAt })
end

local function requireUnlocked(r, kind, request)
	if isLockedAgainst(r, kind, request) then
		refuseLocked(r, kind)
	end
end

local function requireNotRevoked(r, request)
	local revoked = request.run and r.x.revoked and r.x.revoked[request.run]
	if revoked then
		refuse('revoked', { id = r.id, by = revoked.by, at = revoked.at })
	end
end

-- The resource that a run wants to change.
local function requireResource(queue, request)
	local r = load(queue, request.id) or refuse('resourceNotFound', { id = request.id })
	requireNotRevoked(r, request)
	-- A worker's handlers share one run, so each also says which take is its own.
	if request.since and request.since ~= r.since and isOpen(r) then
		refuse('takenAgain', { id = r.id })
	end
	return r
end

local function requireOpen(r)
	if not isOpen(r) then
		refuse('resourceFinished', { id = r.id, status = r.status })
	end
end

-- `wanted` is true, or a release time.
local function setLock(r, kind, wanted, request)
	local x, releaseAt = r.x, wanted ~= true and wanted or nil
	local taking = r.taker == request.owner
	if taking and x.freed == kind then
		x.freed = nil
	end
	if taking and not releaseAt then
		x[kind] = nil
	else
		x[kind] = { owner = request.owner or '', actor = request.actor, run = request.run and true, releaseAt = releaseAt }
	end
end

-- Marks the resource as read or modified by the run, so that the run's failure costs an attempt.
local function touch(r, runId)
	local x = r.x
	if r.taker ~= runId then
		x.touched = x.touched or {}
		x.touched[runId] = x.touched[runId] or r.status
	end
	if x.retriedBy == runId then
		x.retriedBy = nil
	end
	r.status = 'inProgress'
end

-- Removes an entry from a table such as `touched`, and the table with its last entry.
local function removeEntry(owner, field, key)
	if owner[field] then
		owner[field][key] = nil
		owner[field] = next(owner[field]) and owner[field] or nil
	end
end

-- Ends all that ties the resource to the run. Dated locks stay.
local function letGo(r, runId)
	local x = r.x
	if r.taker == runId then
		r.taker, x.auto, x.freed, x.progress = '', nil, nil, nil
	end
	for _, kind in ipairs(LOCK_KINDS) do
		if runOfLock(x[kind]) == runId then
			x[kind] = nil
		end
	end
	removeEntry(x, 'touched', runId)
	if x.tried == runId then
		x.tried = nil
	end
end

-- A live run lets go. An editor test does not get the resource again, and restores it at its end.
local function handBack(r, run)
	local x = r.x
	local statusBefore = run.test and x.touched and x.touched[run.id]
	if r.taker == run.id and not run.test then
		x.solo, run.gaveBack = nil, true
		saveRun(run)
	end
	letGo(r, run.id)
	if statusBefore then
		x.touched, x.tried = x.touched or {}, run.id
		x.touched[run.id] = statusBefore
	end
end
