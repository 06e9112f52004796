-- Binds a run to its execution, parks or resumes it, or asks it to stop.
-- In: run, newActor, parked (false resumes), stopReason, stopUntil. Refuses: runEnded.
-- Out: { run } and, after a binding, what `Held.noteStart` returns.
local Context = require('core/modules/context')
local Held = require('runs/modules/held')
local LaunchedRuns = require('launch/modules/launched-runs')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run = Runs.live(ctx, request.run) or Context.refuse('runEnded')
	local result = {}
	if request.newActor then
		run.actor, run.activeAt = request.newActor, ctx.now
		result = Held.noteStart(ctx, run, redis.call('SRANDMEMBER', ctx:heldKey(run.id), 1000))
		-- Whoever renewed the lease until now may be gone. A parked run has none.
		redis.call('ZADD', ctx.keys.leases, 'XX', ctx.now + run.leaseMs, run.id)
	end
	if request.parked ~= nil then
		-- Sub-workflows that it waits for are at work.
		Runs.noteParking(ctx, run, request.parked and not request.parked.awaits)
	end
	if request.parked then
		run.parked = request.parked
		redis.call('ZREM', ctx.keys.leases, run.id)
		redis.call('SADD', ctx.keys.parked, run.id)
	elseif request.parked == false then
		run.parked, run.activeAt = nil, ctx.now
		redis.call('ZADD', ctx.keys.leases, ctx.now + run.leaseMs, run.id)
		redis.call('SREM', ctx.keys.parked, run.id)
		-- The grace after a window's end starts only now, and a new window lifts the stop.
		if run.launch and run.stop and run.stop.liftsAt then
			run.stop.at = ctx.now
			run.stop = ctx.now < run.stop.liftsAt and run.stop or nil
			LaunchedRuns.announce(ctx, run.launch)
		end
	end
	if request.stopReason and (not run.stop or (run.stop.liftsAt and not request.stopUntil)) then
		local at = run.stop and not run.parked and run.stop.at or ctx.now
		run.stop = { reason = request.stopReason, at = at, liftsAt = request.stopUntil }
		ctx:publish(run.id)
	end
	LaunchedRuns.noteChange(ctx, run, request)
	Runs.save(ctx, run)
	result.run = cjson.encode(run)
	return result
end
