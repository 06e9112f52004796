-- A run is stored as JSON: the fields of RunInfo in lib/model/run.ts, and
--   untracked    its counts and last activity are not kept
--   alone        queue ID -> the resource that it must hold alone; see take.lua
--   gaveBack     it has postponed or unlocked a resource that it took
--   judged       its failure is its resources' to report, now or when they come again alone
--   failedInOutage   it has had a failure during a suspected outage; see outage.lua
--   ending       from when its end begins; see end-run.lua
--   graceUntil   the lease that it was last given after an outage
--@include serve

local openRuns, unsavedRuns
eachCall(function()
	openRuns, unsavedRuns = {}, {}
end)

local function loadRun(id)
	if openRuns[id] == nil then
		local stored = call('HGET', keys.runs, id)
		openRuns[id] = stored and cjson.decode(stored)
	end
	return openRuns[id] or nil
end

-- Has the run written at the next commit.
local function saveRun(run)
	unsavedRuns[run.id] = run
end

writers[#writers + 1] = function()
	for id, run in pairs(unsavedRuns) do
		call('HSET', keys.runs, id, cjson.encode(run))
		unsavedRuns[id] = nil
	end
end

local function liveRun(id)
	local run = loadRun(id)
	return run and not run.ending and run or nil
end

-- The run behind a request, if it has one. This is the fence that stops a run with no lease.
local function callingRun(request)
	if not request.run then
		return nil
	end
	local run = liveRun(request.run) or refuse('runEnded')
	if not run.untracked then
		run.activeAt = now
		saveRun(run)
	end
	return run
end

-- `counter` is 'taken', 'completed' or 'failed'.
local function tally(run, counter, count)
	if run and not run.untracked then
		run[counter] = run[counter] + count
		saveRun(run)
	end
end

-- `run` has id, actor, leaseMs and test, and may have the flags of NewRun in lib/store/runs.ts.
local function beginRun(run)
	run.startedAt, run.activeAt, run.taken, run.completed, run.failed = now, now, 0, 0, 0
	openRuns[run.id] = run
	saveRun(run)
	call('ZADD', keys.leases, now + run.leaseMs, run.id)
	if run.alias then
		call('HSET', keys.aliases, run.alias, run.id)
	end
	return run
end
