-- Ends a run, or does the next page of that.
-- In: id, and for the first page, ending. Out: { wasLive, more }.
local Ending = require('runs/modules/ending')
local Key = require('encryption/modules/key')
local Runs = require('runs/modules/runs')

-- A host without the key stores no text.
local function withoutTexts(ending)
	local unclosed = ending.unclosed and { reason = 'The run ended without closing it', retry = ending.unclosed.retry, byId = {} }
	return { outcome = ending.outcome, spared = ending.spared, overdue = ending.overdue, unclosed = unclosed }
end

return function(ctx, request)
	local run = Runs.load(ctx, request.id)
	if not run or not (run.ending or request.ending) then
		return { wasLive = false, more = false }
	end
	local wasLive, ending = not run.ending, request.ending
	if ending and ctx.lacksKey and not Key.letsFinish(ctx, run) then
		ending = withoutTexts(ending)
	end
	return { wasLive = wasLive, more = not Ending.continue(ctx, run, ending, true) }
end
