-- Has live runs count for another condition or workflow.
-- In: moves [{ run, condition, workflow }].
local LaunchedRuns = require('launch/modules/launched-runs')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	for _, move in ipairs(request.moves) do
		local run = Runs.load(ctx, move.run)
		if run then
			LaunchedRuns.move(ctx, run, move.condition, move.workflow)
			Runs.save(ctx, run)
		end
	end
end
