#!lua flags=allow-oom
-- Renews the leases of runs whose executions have not begun, or gives such runs up.
-- In: runs [{ id, giveUp (the reason) }]. Out: the IDs that need no more care.
--@safe-to-repeat
--@include end-run

return serve(function(request)
	local done = {}
	for _, queued in ipairs(request.runs) do
		local run = liveRun(queued.id)
		if not run or run.launch.begunAt then
			done[#done + 1] = queued.id
		elseif queued.giveUp and not isTired() then
			endRun(run, { outcome = 'abandoned', reason = queued.giveUp })
			done[#done + 1] = run.id
		else
			call('ZADD', keys.leases, now + run.leaseMs, run.id)
		end
	end
	return done
end)
