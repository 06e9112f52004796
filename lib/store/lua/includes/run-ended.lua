-- Keeps launch conditions in step with the runs that they started. Such a run has `launch`; see
-- RunLaunch in lib/model/launch-snapshot.ts.
--@include outage

local MAX_RUN_HISTORY = 500
local KEEP_UNUSED_MS = 90 * 86400000

-- A run's score among its condition's runs.
local HOLDS_SLOT, STOPPING_WITHOUT_SLOT, SET_ASIDE = 0, 1, 2

local function announce(launch)
	publish('launch:condition:' .. launch.condition)
	publish('launch:workflow:' .. launch.workflow)
	if launch.pool then
		publish('launch:pool:' .. launch.pool)
	end
	if launch.group then
		publish('launch:group:' .. launch.group)
	end
end

-- Returns whether the run has moved.
local function fileRun(run)
	local launch, free = run.launch, run.parked and run.parked.freeSlot
	if launch.pool then
		call(free and 'SREM' or 'SADD', launchKey('pool', launch.pool), run.id)
	end
	local score = not free and HOLDS_SLOT or run.stop and STOPPING_WITHOUT_SLOT or SET_ASIDE
	return call('ZADD', launchKey('runs', launch.condition), 'CH', score, run.id) == 1
end

-- Called when a run is bound to its execution, parked, resumed or asked to stop.
local function runChanged(run, request)
	local launch = run.launch
	if not launch then
		return
	end
	if request.newActor and not launch.begunAt then
		launch.begunAt, run.activeAt = now, now
	end
	if fileRun(run) or launch.timed or request.stopReason then
		announce(launch)
	end
end

-- A run whose execution never began has done nothing, so its end must cost nothing.
local function outcomeFor(run, outcome)
	return run.launch and not run.launch.begunAt and (outcome == 'died' or outcome == 'revoked') and 'abandoned'
		or outcome
end

local function freePlaces(run)
	local launch, workflowKey = run.launch, launchKey('workflow', run.launch.workflow)
	call('ZREM', launchKey('runs', launch.condition), run.id)
	if launch.pool then
		call('SREM', launchKey('pool', launch.pool), run.id)
	end
	if launch.group and call('HINCRBY', launchKey('group', launch.group), launch.workflow, -1) <= 0 then
		call('HDEL', launchKey('group', launch.group), launch.workflow)
	end

	local outcome = run.ending.outcome
	if outcome ~= 'abandoned' then
		call(outcome == 'succeeded' and 'HSETNX' or 'HSET', workflowKey, 'spell', outcome == 'succeeded' and '1' or '0')
	end
	if call('HINCRBY', workflowKey, 'live', -1) <= 0 then
		local spell = call('HGET', workflowKey, 'spell')
		call('HDEL', workflowKey, 'live', 'spell')
		if spell then
			call('HSET', workflowKey, 'succeeded', spell)
		end
	end
end

local function isSystemFailure(ending)
	return ending.outcome == 'failed' or ending.outcome == 'timedOut' or ending.outcome == 'died' or ending.overdue
end

-- Resources report their own outcomes. This is for a run whose resources, if any, have not.
local function noteHealth(run)
	local launch, ending = run.launch, run.ending
	-- An abandoned run has a reason when n8n failed to begin it.
	local neverBegan = ending.outcome == 'abandoned' and ending.reason and not run.stop
	if run.judged or run.completed > 0 then
		return
	elseif isSystemFailure(ending) or neverBegan then
		outage.noteFailure(run, run.id)
	elseif ending.outcome == 'succeeded' and run.failed == 0 and not run.gaveBack and (run.taken > 0 or launch.mode ~= 'signal' or launch.trial) then
		-- It ends the back-off. Having completed nothing, it shows no resource to be bad.
		outage.noteSuccess(run, 0)
	elseif launch.trial and (run.failed > 0 or run.gaveBack) then
		-- A business decision or a Postpone shows nothing about the outage, so the next trial need not wait.
		call('HDEL', launchKey('memory', launch.condition), 'startedAt')
	end
end

local function noteOutcome(run)
	local memoryKey, outcome = launchKey('memory', run.launch.condition), run.ending.outcome
	noteHealth(run)
	if outcome == 'succeeded' or outcome == 'stopped' or outcome == 'revoked' then
		call('HSET', memoryKey, 'restingSince', nowText)
	end
	if run.launch.event and not run.stop and (outcome == 'died' or outcome == 'abandoned') then
		call('HSET', memoryKey, 'owed', '1')
	end
end

-- lib/store/launch/history.ts reads the entry.
local function recordRun(run)
	local launch, ending = run.launch, run.ending
	local historyKey, position = launchKey('history', launch.condition), call('INCR', launchKey('sequence'))
	call('ZADD', historyKey, position, cjson.encode({
		runId = run.id, actor = run.actor, startedAt = launch.begunAt or run.startedAt, endedAt = now,
		outcome = ending.outcome, reason = ending.reason, stopReason = run.stop and run.stop.reason,
		taken = run.taken, completed = run.completed, failed = run.failed,
	}))
	call('ZREMRANGEBYRANK', historyKey, 0, -MAX_RUN_HISTORY - 1)
	call('PEXPIRE', historyKey, string.format('%d', KEEP_UNUSED_MS))
end

-- Called once for each run, in the step that removes it. `run.ending` says how it ended.
local function runEnded(run)
	publish(run.id)
	if run.launch then
		freePlaces(run)
		noteOutcome(run)
		recordRun(run)
		announce(run.launch)
	end
end
