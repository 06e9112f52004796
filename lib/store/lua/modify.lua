#!lua flags=allow-oom
-- Changes the fields given, of an open resource.
-- In: id, version (if the change was worked out from one), value, priority, tags, locks.
-- Refuses: runEnded, resourceNotFound, revoked, resourceFinished, locked, conflict.
--@include fields
--@include runs
--@include unlock

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r, locks = requireResource(queue, request), request.locks or {}
	requireOpen(r)
	requireUnlocked(r, 'write', request)
	if locks.read then
		requireUnlocked(r, 'read', request)
	end
	requireVersion(r, request.version)

	change(r, 'modified', request.actor, { fields = changedFields(request) })
	touch(r, request.run)
	setFields(r, request)
	local unwanted = {}
	for kind, wanted in pairs(locks) do
		if wanted then
			setLock(r, kind, wanted, request)
		else
			unwanted[#unwanted + 1] = kind
		end
	end
	removeOwnLocks(r, unwanted, run)
	show(r, 'values')
end)
