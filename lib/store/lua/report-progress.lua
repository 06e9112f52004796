#!lua flags=allow-oom
-- Sets the progress that the console shows. It is not a change that the history or version counts.
-- In: id, progress. Refuses: runEnded, resourceNotFound, revoked, resourceFinished, locked.
--@include locks
--@include runs

return serveQueue(function(request, queue)
	callingRun(request)
	local r = requireResource(queue, request)
	requireOpen(r)
	requireUnlocked(r, 'write', request)
	edit(r)
	r.x.progress = next(request.progress) and request.progress or nil
	show(r, 'values')
end)
