#!lua flags=allow-oom
-- Ends a run, or does the next page of that.
-- In: id, ending. Out: { wasLive, more }.
--@include end-run

return serve(function(request)
	local run = loadRun(request.id)
	if not run then
		return { wasLive = false, more = false }
	end
	local wasLive = not run.ending
	return { wasLive = wasLive, more = not endRun(run, request.ending) }
end)
