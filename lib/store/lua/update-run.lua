#!lua flags=allow-oom
-- Binds a run to its execution, parks or resumes it, or asks it to stop.
-- In: run, newActor, alias, parked (false resumes), stopReason. Out: the run. Refuses: runEnded.
--@include records
--@include run-ended

-- Gives the history of what the run has taken its link to the execution.
local function noteStart(run)
	for _, id in ipairs(call('SRANDMEMBER', heldKey(run.id), 1000)) do
		local queue = openQueue(string.match(id, '^[^-]+'))
		local r = queue and load(queue, id)
		if r and r.taker == run.id then
			change(r, 'started', run.actor)
		end
	end
end

return serve(function(request)
	local run = liveRun(request.run) or refuse('runEnded')
	if request.newActor and request.newActor ~= run.actor then
		run.actor, run.activeAt = request.newActor, now
		noteStart(run)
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
	end
	if request.stopReason and not run.stop then
		run.stop = { reason = request.stopReason, at = now }
		publish(run.id)
	end
	runChanged(run, request)
	saveRun(run)
	return cjson.encode(run)
end)
