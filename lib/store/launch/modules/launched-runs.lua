-- Keeps launch conditions in step with the runs that they started. Such a run has `launch`; see
-- RunLaunch in lib/model/launch-snapshot.ts.
local Expiry = require('core/modules/expiry')
local Outage = require('launch/modules/outage')
local Registry = require('launch/modules/registry')

local LaunchedRuns = {}

local MAX_RUN_HISTORY = 500

-- A run's score among its condition's runs.
LaunchedRuns.HOLDS_SLOT, LaunchedRuns.STOPPING_WITHOUT_SLOT, LaunchedRuns.SET_ASIDE = 0, 1, 2

function LaunchedRuns.announce(ctx, launch)
	ctx:publish('launch:condition:' .. launch.condition)
	ctx:publish('launch:workflow:' .. launch.workflow)
	if launch.pool then
		ctx:publish('launch:pool:' .. launch.pool)
	end
	if launch.group then
		ctx:publish('launch:group:' .. launch.group)
	end
end

-- Returns whether the run has moved.
function LaunchedRuns.setSlot(ctx, run)
	local launch, free = run.launch, run.parked and run.parked.freeSlot
	if launch.pool then
		redis.call(free and 'SREM' or 'SADD', ctx:launchKey('pool', launch.pool), run.id)
	end
	local score = not free and LaunchedRuns.HOLDS_SLOT or run.stop and LaunchedRuns.STOPPING_WITHOUT_SLOT or LaunchedRuns.SET_ASIDE
	return redis.call('ZADD', ctx:launchKey('runs', launch.condition), 'CH', score, run.id) == 1
end

-- Called when a run is bound to its execution, parked, resumed or asked to stop.
function LaunchedRuns.noteChange(ctx, run, request)
	local launch = run.launch
	if not launch then
		return
	end
	if request.newActor and not launch.begunAt then
		launch.begunAt, run.activeAt = ctx.now, ctx.now
	end
	if LaunchedRuns.setSlot(ctx, run) or launch.timed or request.stopReason then
		LaunchedRuns.announce(ctx, launch)
	end
end

-- A run whose execution never began has done nothing, so its end must cost nothing.
function LaunchedRuns.outcomeFor(run, outcome)
	return run.launch and not run.launch.begunAt and (outcome == 'died' or outcome == 'revoked') and 'abandoned'
		or outcome
end

function LaunchedRuns.takePlaces(ctx, run)
	local launch = run.launch
	LaunchedRuns.setSlot(ctx, run)
	redis.call('HINCRBY', ctx:launchKey('workflow', launch.workflow), 'live', 1)
	if launch.group then
		redis.call('HINCRBY', ctx:launchKey('group', launch.group), launch.workflow, 1)
	end
end

local function freePlaces(ctx, run, outcome)
	local launch, workflowKey = run.launch, ctx:launchKey('workflow', run.launch.workflow)
	redis.call('ZREM', ctx:launchKey('runs', launch.condition), run.id)
	if launch.pool then
		redis.call('SREM', ctx:launchKey('pool', launch.pool), run.id)
	end
	if launch.group and redis.call('HINCRBY', ctx:launchKey('group', launch.group), launch.workflow, -1) <= 0 then
		redis.call('HDEL', ctx:launchKey('group', launch.group), launch.workflow)
	end

	-- `streak` is whether all runs have succeeded since the workflow last had none.
	if outcome ~= 'abandoned' then
		redis.call(outcome == 'succeeded' and 'HSETNX' or 'HSET', workflowKey, 'streak', outcome == 'succeeded' and '1' or '0')
	end
	if redis.call('HINCRBY', workflowKey, 'live', -1) <= 0 then
		local streak = redis.call('HGET', workflowKey, 'streak')
		redis.call('HDEL', workflowKey, 'live', 'streak')
		if streak then
			redis.call('HSET', workflowKey, 'succeeded', streak)
		end
	end
end

-- From now on the run counts for this condition and workflow. The caller saves it.
function LaunchedRuns.move(ctx, run, conditionId, workflowKey)
	freePlaces(ctx, run, 'abandoned')
	LaunchedRuns.announce(ctx, run.launch)
	run.launch.condition, run.launch.workflow = conditionId, workflowKey
	LaunchedRuns.takePlaces(ctx, run)
end

function LaunchedRuns.isSystemFailure(ending)
	return ending.outcome == 'failed' or ending.outcome == 'timedOut' or ending.outcome == 'died' or ending.overdue
end

-- Resources report their own outcomes. This is for a run whose resources, if any, have not.
local function noteHealth(ctx, run)
	local launch, ending = run.launch, run.ending
	-- An abandoned run has a reason when n8n failed to begin it.
	local neverBegan = ending.outcome == 'abandoned' and ending.reason and not run.stop
	if run.judged or run.completed > 0 then
		return
	elseif LaunchedRuns.isSystemFailure(ending) or neverBegan then
		Outage.noteFailure(ctx, run, run.id)
	elseif ending.outcome == 'succeeded' and run.failed == 0 and not run.gaveBack and (run.taken > 0 or launch.mode ~= 'signal' or launch.trial) then
		-- It ends the back-off. Having completed nothing, it shows no resource to be bad.
		Outage.noteSuccess(ctx, run, 0)
	elseif launch.trial and (run.failed > 0 or run.gaveBack) then
		-- A business decision or a Postpone shows nothing about the outage, so the next trial need not wait.
		redis.call('HDEL', ctx:launchKey('memory', launch.condition), 'startedAt')
	end
end

local function noteOutcome(ctx, run)
	local memoryKey, outcome = ctx:launchKey('memory', run.launch.condition), run.ending.outcome
	noteHealth(ctx, run)
	if outcome == 'succeeded' or outcome == 'stopped' or outcome == 'revoked' then
		redis.call('HSET', memoryKey, 'restingSince', ctx.nowText)
	end
	if run.launch.event and not run.stop and (outcome == 'died' or outcome == 'abandoned') then
		redis.call('HSET', memoryKey, 'owed', '1')
	end
end

-- launch/history.ts reads the entry.
local function recordRun(ctx, run)
	local launch, ending = run.launch, run.ending
	local historyKey, position = ctx:launchKey('history', launch.condition), redis.call('INCR', ctx:launchKey('sequence'))
	redis.call('ZADD', historyKey, position, cjson.encode({
		runId = run.id, actor = run.actor, startedAt = launch.begunAt or run.startedAt, endedAt = ctx.now,
		outcome = ending.outcome, reason = ending.reason, stopReason = run.stop and run.stop.reason, forced = launch.forced,
		taken = run.taken, completed = run.completed, failed = run.failed, queues = launch.queues,
	}))
	redis.call('ZREMRANGEBYRANK', historyKey, 0, -MAX_RUN_HISTORY - 1)
	Expiry.set(ctx, historyKey, Registry.KEEP_UNUSED_MS)
end

-- Called once for each run, in the step that removes it. `run.ending` says how it ended.
function LaunchedRuns.noteEnd(ctx, run)
	ctx:publish(run.id)
	if run.launch then
		freePlaces(ctx, run, run.ending.outcome)
		noteOutcome(ctx, run)
		recordRun(ctx, run)
		LaunchedRuns.announce(ctx, run.launch)
	end
end

return LaunchedRuns
