-- A run is stored as JSON: the fields of RunInfo in lib/model/run.ts, and
--   untracked    its counts and last activity are not kept
--   alone        queue ID -> the resource that it must hold alone; see take.lua
--   gaveBack     it has postponed or unlocked a resource that it took
--   judged       its failure is its resources' to report, now or when they come again alone
--   failedInOutage   it has had a failure during a suspected outage; see outage.lua
--   lackedKey    it was refused for its host's encryption key, so its failure is no resource's fault
--   hasSlots     it has held or awaited a named slot
--   ending       from when its end begins; see ending.lua
--   parkings     when it began and ceased to wait, for each of its last waits
--   graceUntil   the lease that it was last given after an outage
local Context = require('core/modules/context')
local Key = require('encryption/modules/key')

local Runs = {}

function Runs.load(ctx, id)
	if ctx.runs[id] == nil then
		local stored = redis.call('HGET', ctx.keys.runs, id)
		ctx.runs[id] = stored and cjson.decode(stored)
	end
	return ctx.runs[id] or nil
end

local function writeRuns(ctx)
	for id, run in pairs(ctx.unsavedRuns) do
		redis.call('HSET', ctx.keys.runs, id, cjson.encode(run))
		ctx.unsavedRuns[id] = nil
	end
end

-- Has the run written at the next commit.
function Runs.save(ctx, run)
	ctx.unsavedRuns[run.id], ctx.writeRuns = run, writeRuns
end

function Runs.live(ctx, id)
	local run = Runs.load(ctx, id)
	return run and not run.ending and run or nil
end

function Runs.requireKey(ctx, run)
	if ctx.lacksKey and run then
		run.lackedKey = true
		Runs.save(ctx, run)
	end
	Key.require(ctx)
end

-- The run behind a request, if it has one. This is the fence that stops a run with no lease or no key.
function Runs.calling(ctx, request)
	local run = request.run and (Runs.live(ctx, request.run) or Context.refuse('runEnded'))
	if ctx.lacksKey and not (run and Key.letsFinish(ctx, run)) then
		Runs.requireKey(ctx, run)
	elseif run and run.lackedKey and not ctx.lacksKey then
		run.lackedKey = nil
		Runs.save(ctx, run)
	end
	if run and not run.untracked then
		run.activeAt = ctx.now
		Runs.save(ctx, run)
	end
	return run
end

-- `counter` is 'taken', 'completed' or 'failed'.
function Runs.tally(ctx, run, counter, count)
	if run and not run.untracked then
		run[counter] = run[counter] + count
		Runs.save(ctx, run)
	end
end

local MAX_PARKINGS = 20

function Runs.noteParking(ctx, run, isParked)
	local spans = run.parkings or {}
	local isOpen = spans[1] and not spans[#spans][2]
	if isOpen and not isParked then
		spans[#spans][2] = ctx.now
	elseif isParked and not isOpen then
		spans[#spans + 1] = { ctx.now }
	end
	if #spans > MAX_PARKINGS then
		local oldest = table.remove(spans, 1)
		spans[1][1] = spans[1][1] - (oldest[2] - oldest[1])
	end
	run.parkings = spans[1] and spans
end

function Runs.parkedSince(ctx, run, since)
	local total = 0
	for _, span in ipairs(run.parkings or {}) do
		total = total + math.max(0, (span[2] or ctx.now) - math.max(span[1], since))
	end
	return total
end

-- `run` has id, actor, leaseMs and test, and may have the flags of NewRun in runs/runs.ts.
function Runs.begin(ctx, run)
	run.startedAt, run.activeAt, run.taken, run.completed, run.failed = ctx.now, ctx.now, 0, 0, 0
	ctx.runs[run.id] = run
	Runs.save(ctx, run)
	redis.call('ZADD', ctx.keys.leases, ctx.now + run.leaseMs, run.id)
	return run
end

return Runs
