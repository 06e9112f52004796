-- Registers a run and gives it its first lease, unless there is one with that ID.
-- In: start, a NewRun of runs/runs.ts.
local Runs = require('runs/modules/runs')

return function(ctx, request)
	if not Runs.load(ctx, request.start.id) then
		Runs.begin(ctx, request.start)
	end
end
