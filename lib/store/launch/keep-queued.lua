-- Renews the leases of runs whose executions have not begun, or gives such runs up.
-- In: runs [{ id, giveUp (the reason) }]. Out: the IDs that need no more care.
local Ending = require('runs/modules/ending')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local done = {}
	for _, queued in ipairs(request.runs) do
		local run = Runs.live(ctx, queued.id)
		if not run or run.launch.begunAt then
			done[#done + 1] = queued.id
		elseif queued.giveUp and not ctx:isOverBudget() then
			Ending.continue(ctx, run, { outcome = 'abandoned', reason = queued.giveUp })
			done[#done + 1] = run.id
		else
			redis.call('ZADD', ctx.keys.leases, ctx.now + run.leaseMs, run.id)
		end
	end
	return done
end
