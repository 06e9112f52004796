-- Renews leases. One that has run out counts as long as nobody has ended its run.
-- In: runIds. Out: those of the runs that are gone.
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local lost = {}
	for _, id in ipairs(request.runIds) do
		local run = Runs.live(ctx, id)
		if not run then
			lost[#lost + 1] = id
		elseif not run.parked then
			redis.call('ZADD', ctx.keys.leases, ctx.now + run.leaseMs, id)
		end
	end
	return lost
end
