-- Registers a run and gives it its first lease.
-- In: start, a NewRun of runs/runs.ts.
local Runs = require('runs/modules/runs')

return function(ctx, request)
	Runs.begin(ctx, request.start)
end
