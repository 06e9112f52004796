-- Settles what a run still has open when it ends. `run.ending` has the fields of endRunSchema in
-- lib/model/run.ts, and what `survey` finds.
local Attempts = require('resources/modules/attempts')
local Claims = require('slots/modules/claims')
local Closing = require('resources/modules/closing')
local Held = require('runs/modules/held')
local LaunchedRuns = require('launch/modules/launched-runs')
local Locks = require('resources/modules/locks')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

local Ending = {}

-- Whoever has said that it will go on with an ending gets this long before another does.
local CARRY_ON_MS = 3000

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

-- How the run has the resource: 'took', 'locked' or 'touched'. Nil if it only created it with a
-- lock, or if the resource is in another run's hands or under its write lock.
local function claimOf(r, runId)
	if r.taker == runId then
		return 'took'
	elseif r.taker ~= '' or r.extra.aside or not (r.extra.touched and r.extra.touched[runId]) then
		return nil
	elseif Held.hasLockOf(r, runId) then
		local writer = Record.runOfLock(r.extra.write)
		return (not writer or writer == runId) and 'locked' or nil
	end
	return not Record.isInHands(r) and 'touched' or nil
end

-- A group that was taken whole fails as one.
local function unitOf(r)
	return r.taker ~= '' and r.extra.burst or r.id
end

-- Leaves the resource as it was before the run, or with `keepStatus` only lifts the run's locks.
local function release(ctx, r, run, keepStatus)
	local extra, took = r.extra, r.taker == run.id
	local statusBefore = extra.touched and extra.touched[run.id]
	local unlocked = Held.hasLockOf(r, run.id)
	Records.edit(ctx, r)
	for _, kind in ipairs(run.test and statusBefore and Locks.KINDS or {}) do
		if extra[kind] and extra[kind].owner == run.id then
			extra[kind], unlocked = nil, true
		end
	end
	if took or unlocked then
		Records.change(ctx, r, took and 'givenBack' or 'unlocked', run.actor)
	end
	Locks.letGo(r, run.id)
	if took then
		r.status = statusBefore or 'new'
	elseif not keepStatus and not extra.touched and not Record.isInHands(r) then
		r.status = statusBefore or r.status
	end
	-- Those who came second saw it in progress only because of this run.
	for other in pairs(not keepStatus and statusBefore == 'new' and extra.touched or {}) do
		extra.touched[other] = 'new'
	end
end

local function returnBorrowed(ctx, r, run)
	if run.test then
		release(ctx, r, run)
	elseif Held.isInHandsOf(r, run.id) then
		Records.change(ctx, r, 'givenBack', run.actor)
	end
	Records.edit(ctx, r)
	Locks.returnBorrowed(r, run.id)
end

local function settleUnclosed(ctx, r, run)
	local unclosed = run.ending.unclosed
	local own = unclosed and (unclosed.byId[r.id] or unclosed)
	if not r.extra.auto then
		Attempts.failAttempt(ctx, r, run.actor, run, REASONS.succeeded)
	elseif own and own.retry then
		Attempts.failBySystem(ctx, r, run.actor, run, own.reason)
	else
		Attempts.finish(ctx, r, run.actor, run, own and own.reason, 'system')
	end
end

-- Whether the run's failure may be another resource's fault. One that came alone for that reason
-- takes the blame, or a workflow that always holds two would never fail either. What a trigger's run
-- takes on the side never does.
local function isInDoubt(r, ending)
	local several = ending.several or {}
	if ending.takenAway or (ending.hasAuto and several.all and not r.extra.auto) then
		return true
	elseif r.extra.solo then
		return several[r.queue.id]
	end
	return several.all or (ending.spared and ending.spared[r.id] and not r.extra.burst) or (r.extra.auto == 'batch' and ending.sole ~= r.id)
end

-- Only what a trigger's run has done, and would complete by succeeding, still counts.
local function isForLackOfKey(r, run)
	return run.lackedKey and not (run.ending.outcome == 'succeeded' and r.extra.auto and not run.ending.unclosed)
end

local function settle(ctx, r, run)
	local ending, actor, claim = run.ending, run.actor, claimOf(r, run.id)
	local outcome, reason = ending.outcome, ending.reason or REASONS[ending.outcome]
	if run.parkings then
		Closing.leaveOutParking(ctx, r, run)
	end

	if r.queue.state.reusable then
		returnBorrowed(ctx, r, run)
	elseif run.test or outcome == 'abandoned' or isForLackOfKey(r, run) or (run.errorHandler and claim ~= 'took') then
		release(ctx, r, run)
	elseif outcome == 'succeeded' and claim == 'took' then
		settleUnclosed(ctx, r, run)
	elseif not claim or outcome == 'succeeded' or (outcome == 'unknown' and claim == 'touched') then
		release(ctx, r, run, true)
	elseif outcome == 'unknown' then
		Attempts.finish(ctx, r, actor, run, reason, 'system')
	elseif ending.takenAway and claim == 'took' then
		Records.change(ctx, r, 'givenBack', actor, { reason = 'No attempt was spent, because the run was stopped: ' .. reason })
		Locks.letGo(r, run.id)
		r.status = 'new'
	elseif isInDoubt(r, ending) and claim == 'took' then
		Records.change(ctx, r, 'givenBack', actor, { reason = 'No attempt was spent, because another resource of the run may be at fault: ' .. reason })
		Locks.letGo(r, run.id)
		r.status, r.extra.solo, run.judged = 'new', true, true
	elseif isInDoubt(r, ending) then
		release(ctx, r, run, true)
	elseif ending.sole == unitOf(r) then
		Attempts.finish(ctx, r, actor, run, reason, 'business')
	elseif LaunchedRuns.isSystemFailure(ending) then
		Attempts.failBySystem(ctx, r, actor, run, reason)
	else
		Attempts.failAttempt(ctx, r, actor, run, reason)
	end
end

-- Looks through a page of a failed run's resources. After the last, `ending.several` says whether it
-- has taken more than one in `all` and by queue ID, and `ending.sole` is the one that a business
-- decision is about.
local function survey(ctx, run)
	local ending, search = run.ending, run.ending.search
	local page = search.rest and { search.cursor, search.rest } or redis.call('SSCAN', ctx:heldKey(run.id), search.cursor, 'COUNT', Held.PAGE)
	-- A scan may repeat members, so each tally is an ID, or false once there is a second.
	local function count(tallies, name, id)
		tallies[name] = (tallies[name] == nil or tallies[name] == id) and id
	end
	search.taken = search.taken or {}
	local visited, rest = Held.visit(ctx, page[2], function(r)
		local claim = not r.queue.state.reusable and claimOf(r, run.id)
		if claim then
			count(search, claim == 'touched' and 'touched' or 'held', unitOf(r))
		end
		if claim == 'took' then
			ending.hasAuto = ending.hasAuto or r.extra.auto ~= nil
			count(search.taken, 'all', unitOf(r))
			count(search.taken, r.queue.id, unitOf(r))
		end
	end)
	ctx.budget, search.cursor, search.rest = ctx.budget - #visited / 2, page[1], rest[1] and rest
	if search.cursor == '0' and not search.rest then
		ending.search, ending.several = nil, {}
		for name, only in pairs(search.taken) do
			ending.several[name] = not only or nil
		end
		ending.sole = ending.outcome == 'rejected' and (search.held or (search.held == nil and search.touched)) or nil
	end
end

local function leaveEnding(ctx, run, carriesOn)
	redis.call('ZADD', ctx.keys.leases, carriesOn and ctx.now + CARRY_ON_MS or 0, run.id)
	Runs.save(ctx, run)
	return false
end

local function removeRun(ctx, run)
	redis.call('HDEL', ctx.keys.runs, run.id)
	redis.call('ZREM', ctx.keys.leases, run.id)
	redis.call('UNLINK', ctx:heldKey(run.id))
	if run.parked then
		redis.call('SREM', ctx.keys.parked, run.id)
	end
	LaunchedRuns.noteEnd(ctx, run)
	ctx.runs[run.id], ctx.unsavedRuns[run.id], ctx.budget = false, nil, ctx.budget - 4
end

-- Does one page of the work, and returns true when the run is gone. Until then it keeps a lease,
-- at whose end the next operation goes on: at once, unless the caller `carriesOn`.
function Ending.continue(ctx, run, ending, carriesOn)
	ctx:commit()
	if not run.ending then
		ending.outcome = LaunchedRuns.outcomeFor(run, ending.outcome)
		ending.search = ending.outcome ~= 'succeeded' and ending.outcome ~= 'abandoned' and { cursor = '0' } or nil
		run.ending = ending
	end
	if run.ending.search then
		survey(ctx, run)
		if run.ending.search then
			return leaveEnding(ctx, run, carriesOn)
		end
	end

	local ids = Held.somePage(ctx, run.id)
	local settled = Held.visit(ctx, ids, function(r)
		settle(ctx, r, run)
	end)
	ctx:commit()
	if #settled == #ids and #ids < Held.PAGE and (not run.hasSlots or Claims.dropAll(ctx, run.id)) then
		removeRun(ctx, run)
		return true
	elseif settled[1] then
		redis.call('SREM', ctx:heldKey(run.id), unpack(settled))
	end
	return leaveEnding(ctx, run, carriesOn)
end

return Ending
