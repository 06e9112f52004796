#!lua flags=allow-oom
-- Binds a run to its execution, parks or resumes it, or asks it to stop.
-- In: run, newActor, alias, parked (false resumes), stopReason, stopUntil. Refuses: runEnded.
-- Out: { run, versions }; the second, after a binding, is of what the run has taken.
--@include records
--@include run-ended

-- Gives the history of what the run has taken its link to the execution.
local function noteStart(run, isNew)
	local versions = {}
	for _, id in ipairs(call('SRANDMEMBER', heldKey(run.id), 1000)) do
		local queue = openQueue(string.match(id, '^[^-]+'))
		local r = queue and load(queue, id)
		if r and r.taker == run.id then
			versions[id] = tonumber(r.version)
			if isNew then
				change(r, 'started', run.actor)
			end
		end
	end
	return versions
end

return serve(function(request)
	local run = liveRun(request.run) or refuse('runEnded')
	local versions
	if request.newActor then
		local isNew = request.newActor ~= run.actor
		run.actor, run.activeAt = request.newActor, now
		versions = noteStart(run, isNew)
		-- Whoever renewed the lease until now may be gone. A parked run has none.
		call('ZADD', keys.leases, 'XX', now + run.leaseMs, run.id)
	end
	if request.alias then
		call('HDEL', keys.aliases, run.alias or request.alias)
		call('HSET', keys.aliases, request.alias, run.id)
		run.alias = request.alias
	end
	if request.parked then
		run.parked = request.parked
		call('ZREM', keys.leases, run.id)
		call('SADD', keys.parked, run.id)
	elseif request.parked == false then
		run.parked, run.activeAt = nil, now
		call('ZADD', keys.leases, now + run.leaseMs, run.id)
		call('SREM', keys.parked, run.id)
		-- The grace after a window's end starts only now, and a new window lifts the stop.
		if run.launch and run.stop and run.stop.liftsAt then
			run.stop.at = now
			run.stop = now < run.stop.liftsAt and run.stop or nil
			announce(run.launch)
		end
	end
	if request.stopReason and (not run.stop or (run.stop.liftsAt and not request.stopUntil)) then
		local at = run.stop and not run.parked and run.stop.at or now
		run.stop = { reason = request.stopReason, at = at, liftsAt = request.stopUntil }
		publish(run.id)
	end
	runChanged(run, request)
	saveRun(run)
	return { run = cjson.encode(run), versions = versions }
end)
