--@include runs

-- Called once for each run, in the step that removes it. `run.ending` says how it ended.
local function runEnded(run)
	publish(run.id)
end
