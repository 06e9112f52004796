#!lua flags=allow-oom
-- Removes the run's own locks. It is an error if only someone else has those that are named.
-- In: id, lock ('read', 'write' or 'both'). Refuses: runEnded, resourceNotFound, revoked, notOwnLock.
--@include runs
--@include unlock

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r, both = requireResource(queue, request), request.lock == 'both'
	local kinds, own, foreign = both and LOCK_KINDS or { request.lock }, false, nil
	for _, kind in ipairs(kinds) do
		own = own or lockOwner(r, kind) == run.id
		foreign = isLockedAgainst(r, kind, request) and kind or foreign
	end
	if foreign and not own then
		refuse('notOwnLock', { id = r.id, kind = foreign, record = r.raw })
	end

	if own or (both and r.x.touched and r.x.touched[run.id]) then
		change(r, 'unlocked', request.actor)
		removeOwnLocks(r, kinds, run)
		if lockOwner(r, 'read') ~= run.id and lockOwner(r, 'write') ~= run.id then
			handBack(r, run)
		end
	end
	show(r, 'values')
end)
