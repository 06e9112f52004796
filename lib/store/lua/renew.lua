#!lua flags=allow-oom
-- Renews leases. One that has run out counts as long as nobody has ended its run.
-- In: runIds. Out: those of the runs that are gone.
--@safe-to-repeat
--@include runs

return serve(function(request)
	local lost = {}
	for _, id in ipairs(request.runIds) do
		local run = liveRun(id)
		if not run then
			lost[#lost + 1] = id
		elseif not run.parked then
			call('ZADD', keys.leases, now + run.leaseMs, id)
		end
	end
	return lost
end)
