#!lua flags=allow-oom
-- Removes the run's own locks. Having none is no error.
-- In: id, lock ('read', 'write' or 'both'). Refuses: runEnded, resourceNotFound, revoked.
--@include runs
--@include unlock

return serveQueue(function(request, queue)
	callingRun(request)
	local r, runId = requireResource(queue, request), request.run
	local function owns(kind)
		return lockOwner(r, kind) == runId
	end

	local both = request.lock == 'both'
	local touched = r.x.touched and r.x.touched[runId]
	if (both and (touched or owns('read') or owns('write'))) or (not both and owns(request.lock)) then
		change(r, 'unlocked', request.actor)
		removeOwnLocks(r, both and LOCK_KINDS or { request.lock }, runId)
		if not owns('read') and not owns('write') then
			letGo(r, runId)
		end
	end
	show(r, 'values')
end)
