-- Ends a run, or does the next page of that.
-- In: id, and for the first page, ending. Out: { wasLive, more }.
local Ending = require('runs/modules/ending')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run = Runs.load(ctx, request.id)
	if not run or not (run.ending or request.ending) then
		return { wasLive = false, more = false }
	end
	local wasLive = not run.ending
	return { wasLive = wasLive, more = not Ending.continue(ctx, run, request.ending, true) }
end
