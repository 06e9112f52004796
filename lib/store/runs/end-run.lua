-- Ends a run, or does the next page of that.
-- In: id, ending. Out: { wasLive, more }.
local Ending = require('runs/modules/ending')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run = Runs.load(ctx, request.id)
	if not run then
		return { wasLive = false, more = false }
	end
	local wasLive = not run.ending
	return { wasLive = wasLive, more = not Ending.continue(ctx, run, request.ending) }
end
