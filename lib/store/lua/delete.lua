#!lua flags=allow-oom
-- Deletes one resource of any status.
-- In: id, version. Out: { deleted }. Refuses: runEnded, revoked, locked, conflict.
--@include audit
--@include fields
--@include outage
--@include remove

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r = load(queue, request.id)
	if not r then
		return { deleted = false }
	end
	requireNotRevoked(r, request)
	local kind = lockAgainstDelete(r, request, request.person)
	if kind then
		refuseLocked(r, kind)
	end
	requireVersion(r, request.version)
	-- Some workflows delete what they have done.
	if run and outage.isEvidence(r, run) then
		outage.noteSuccess(run, tonumber(r.since))
	end
	remove(r)
	auditResources(request, queue, 'resources.delete', { ids = { r.id } })
	return { deleted = true }
end)
