#!lua flags=allow-oom
-- A person's change to one resource.
-- In: id, version, and the changes that override.lua takes.
-- Refuses: resourceNotFound, conflict, referenceReused, resourceFinished.
--@include audit
--@include override

return serveQueue(function(request, queue)
	local r = requireResource(queue, request)
	requireVersion(r, request.version)
	local before = r.status
	override(r, request, request)
	local action = request.requeue and 'requeue' or request.release and 'release' or 'edit'
	auditResources(request, queue, 'resources.' .. action, {
		ids = { r.id },
		fields = changedFields(request),
		status = r.status ~= before and { from = before, to = r.status } or nil,
	})
	endEmptiedRuns()
	show(r, 'results')
end)
