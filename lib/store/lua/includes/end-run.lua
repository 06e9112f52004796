-- Settles what a run still has open when it ends.
--@include lifecycle
--@include run-ended

local END_PAGE = 250

local REASONS = {
	succeeded = 'The run ended without closing it. Add a Complete or Fail step after Get Next',
	failed = 'The run failed',
	rejected = 'The run rejected it',
	stopped = 'The run was stopped',
	timedOut = 'The run timed out',
	died = 'The run stopped renewing its lease. Its process probably died',
	revoked = 'The run did not stop when asked, and was stopped by force',
	unknown = 'The outcome is unknown, because n8n kept no record of how the execution ended after its wait. '
		.. 'Let the workflow save its executions, or close the resource with Complete or Fail',
}

local function hasLockOf(r, runId)
	return runOfLock(r.x.read) == runId or runOfLock(r.x.write) == runId
end

-- How the run has the resource: 'took', 'locked' or 'touched'. Nil if it only created it with a
-- lock, or if the resource is in another run's hands or under its write lock.
local function claimOf(r, runId)
	if r.taker == runId then
		return 'took'
	elseif r.taker ~= '' or not (r.x.touched and r.x.touched[runId]) then
		return nil
	elseif hasLockOf(r, runId) then
		local writer = runOfLock(r.x.write)
		return (not writer or writer == runId) and 'locked' or nil
	end
	return not isInHands(r) and 'touched' or nil
end

local function settle(r, run)
	local ending, actor, claim = run.ending, run.actor, claimOf(r, run.id)
	local outcome, reason = ending.outcome, ending.reason or REASONS[ending.outcome]
	local free = run.test or outcome == 'abandoned'

	if free and claim == 'took' then
		giveBack(r, actor, run.id)
	elseif outcome == 'succeeded' and claim == 'took' then
		if r.x.auto then
			finish(r, actor, run)
		else
			spendAttempt(r, actor, run, REASONS.succeeded)
		end
	elseif free or not claim or outcome == 'succeeded' or (outcome == 'unknown' and claim == 'touched') then
		local statusBefore = free and claim and r.x.touched[run.id]
		if hasLockOf(r, run.id) then
			change(r, 'unlocked', actor)
		else
			edit(r)
		end
		letGo(r, run.id)
		r.status = not r.x.touched and statusBefore or r.status
	elseif outcome == 'unknown' or ending.sole == r.id then
		finish(r, actor, run, reason)
	elseif r.x.auto == 'batch' then
		giveBack(r, actor, run.id, reason)
		r.x.solo = true
	else
		spendAttempt(r, actor, run, reason)
	end
end

-- The records behind IDs from any queues. A deleted queue's are left out.
local function loadAcrossQueues(ids)
	local byQueue, records = {}, {}
	for _, id in ipairs(ids) do
		local queueId = string.match(id, '^[^-]+')
		byQueue[queueId] = byQueue[queueId] or {}
		table.insert(byQueue[queueId], id)
	end
	for queueId, queueIds in pairs(byQueue) do
		local queue = openQueue(queueId)
		for _, r in ipairs(queue and loadAll(queue, queueIds) or {}) do
			records[#records + 1] = r or nil
		end
	end
	return records
end

-- Looks through a page of the run's resources for the one that a business decision can be about.
-- `held` and `touched` are each an ID, or false once there is a second.
local function seekSole(run)
	local search = run.ending.search
	local page = call('SSCAN', heldKey(run.id), search.cursor, 'COUNT', END_PAGE)
	for _, r in ipairs(loadAcrossQueues(page[2])) do
		local claim = claimOf(r, run.id)
		if claim then
			local kind = claim == 'touched' and 'touched' or 'held'
			search[kind] = (search[kind] == nil or search[kind] == r.id) and r.id
		end
	end
	effort, search.cursor = effort + #page[2] / 2, page[1]
	if search.cursor == '0' then
		run.ending.sole, run.ending.search = search.held or (search.held == nil and search.touched) or nil, nil
	end
end

local function leaveEnding(run)
	call('ZADD', keys.leases, '0', run.id)
	saveRun(run)
	return false
end

local function removeRun(run)
	call('HDEL', keys.runs, run.id)
	call('ZREM', keys.leases, run.id)
	call('UNLINK', heldKey(run.id))
	if run.parked then
		call('SREM', keys.parked, run.id)
	end
	if run.alias and call('HGET', keys.aliases, run.alias) == run.id then
		call('HDEL', keys.aliases, run.alias)
	end
	runEnded(run)
	openRuns[run.id], unsavedRuns[run.id] = false, nil
end

-- Does one page of the work, and returns true when the run is gone. Until then its lease counts
-- as expired, so that the next operation carries on if the caller does not.
local function endRun(run, outcome, reason)
	outcome = outcomeFor(run, outcome)
	commit()
	run.ending = run.ending or { outcome = outcome, reason = reason, search = outcome == 'rejected' and { cursor = '0' } or nil }
	if run.ending.search then
		seekSole(run)
		if run.ending.search then
			return leaveEnding(run)
		end
	end

	local ids = call('SRANDMEMBER', heldKey(run.id), END_PAGE)
	local records, whole = loadAcrossQueues(ids), #ids < END_PAGE
	local unsettled = {}
	for position, r in ipairs(records) do
		if position > 1 and isTired() then
			unsettled[r.id], whole = true, false
		else
			settle(r, run)
		end
	end
	commit()
	if whole then
		removeRun(run)
		return true
	end

	for _, id in ipairs(ids) do
		if not unsettled[id] then
			stage(removals, 'SREM', heldKey(run.id), id)
		end
	end
	flush(removals)
	return leaveEnding(run)
end
