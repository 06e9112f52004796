-- Settles what a run still has open when it ends. `run.ending` has the fields of endRunSchema in
-- lib/model/run.ts, and what `survey` finds.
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

-- Leaves the resource as it was before the run, or with `keepStatus` only lifts the run's locks.
local function release(r, run, keepStatus)
	local x, took = r.x, r.taker == run.id
	local statusBefore = x.touched and x.touched[run.id]
	local unlocked = hasLockOf(r, run.id)
	edit(r)
	for _, kind in ipairs(run.test and statusBefore and LOCK_KINDS or {}) do
		if x[kind] and x[kind].owner == run.id then
			x[kind], unlocked = nil, true
		end
	end
	if took or unlocked then
		change(r, took and 'givenBack' or 'unlocked', run.actor)
	end
	letGo(r, run.id)
	if took then
		r.status = statusBefore or 'new'
	elseif not keepStatus and not x.touched and not isInHands(r) then
		r.status = statusBefore or r.status
	end
	-- Those who came second saw it in progress only because of this run.
	for other in pairs(not keepStatus and statusBefore == 'new' and x.touched or {}) do
		x.touched[other] = 'new'
	end
end

local function settleUnclosed(r, run)
	local unclosed = run.ending.unclosed
	local own = unclosed and (unclosed.byId[r.id] or unclosed)
	if not r.x.auto then
		failAttempt(r, run.actor, run, REASONS.succeeded)
	elseif own and own.retry then
		failBySystem(r, run.actor, run, own.reason)
	else
		finish(r, run.actor, run, own and own.reason)
	end
end

-- Whether the run's failure may be another resource's fault. One that came alone for that reason
-- takes the blame, or a workflow that always holds two would never fail either. What a trigger's run
-- takes on the side never does.
local function isInDoubt(r, ending)
	local several = ending.several or {}
	if ending.takenAway or (ending.hasAuto and several.all and not r.x.auto) then
		return true
	elseif r.x.solo then
		return several[r.queue.id]
	end
	return several.all or (ending.spared and ending.spared[r.id]) or (r.x.auto == 'batch' and ending.sole ~= r.id)
end

local function settle(r, run)
	local ending, actor, claim = run.ending, run.actor, claimOf(r, run.id)
	local outcome, reason = ending.outcome, ending.reason or REASONS[ending.outcome]

	if run.test or outcome == 'abandoned' or (run.errorHandler and claim ~= 'took') then
		release(r, run)
	elseif outcome == 'succeeded' and claim == 'took' then
		settleUnclosed(r, run)
	elseif not claim or outcome == 'succeeded' or (outcome == 'unknown' and claim == 'touched') then
		release(r, run, true)
	elseif outcome == 'unknown' then
		finish(r, actor, run, reason)
	elseif isInDoubt(r, ending) and claim == 'took' then
		change(r, 'givenBack', actor, { reason = 'No attempt was spent, because another resource of the run may be at fault: ' .. reason })
		letGo(r, run.id)
		r.status, r.x.solo, run.judged = 'new', true, true
	elseif isInDoubt(r, ending) then
		release(r, run, true)
	elseif ending.sole == r.id then
		finish(r, actor, run, reason)
	elseif isSystemFailure(ending) then
		failBySystem(r, actor, run, reason)
	else
		failAttempt(r, actor, run, reason)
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

-- Looks through a page of a failed run's resources. After the last, `ending.several` says whether it
-- has taken more than one in `all` and by queue ID, and `ending.sole` is the one that a business
-- decision is about.
local function survey(run)
	local ending, search = run.ending, run.ending.search
	local page = call('SSCAN', heldKey(run.id), search.cursor, 'COUNT', END_PAGE)
	-- A scan may repeat members, so each tally is an ID, or false once there is a second.
	local function count(tallies, name, id)
		tallies[name] = (tallies[name] == nil or tallies[name] == id) and id
	end
	search.taken = search.taken or {}
	for _, r in ipairs(loadAcrossQueues(page[2])) do
		local claim = claimOf(r, run.id)
		if claim then
			count(search, claim == 'touched' and 'touched' or 'held', r.id)
		end
		if claim == 'took' then
			ending.hasAuto = ending.hasAuto or r.x.auto ~= nil
			count(search.taken, 'all', r.id)
			count(search.taken, r.queue.id, r.id)
		end
	end
	effort, search.cursor = effort + #page[2] / 2, page[1]
	if search.cursor == '0' then
		ending.search, ending.several = nil, {}
		for name, only in pairs(search.taken) do
			ending.several[name] = not only or nil
		end
		ending.sole = ending.outcome == 'rejected' and (search.held or (search.held == nil and search.touched)) or nil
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
local function endRun(run, ending)
	commit()
	if not run.ending then
		ending.outcome = outcomeFor(run, ending.outcome)
		ending.search = ending.outcome ~= 'succeeded' and ending.outcome ~= 'abandoned' and { cursor = '0' } or nil
		run.ending = ending
	end
	if run.ending.search then
		survey(run)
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
