-- A person's change to one resource.
-- In: id, version, and the changes that override.lua takes.
-- Also refuses: conflict, superseded, referenceReused, resourceFinished.
local Audit = require('access/modules/audit')
local Fields = require('resources/modules/fields')
local Override = require('resources/modules/override')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('results', function(ctx, request, r)
	Fields.requireVersion(r, request.version)
	if Override.isNeedless(r, request) then
		return
	end
	local before = r.status
	Override.apply(ctx, r, request, request)
	local action = request.requeue and 'requeue' or request.release and 'release' or 'edit'
	Audit.addForResources(ctx, request, r.queue, 'resources.' .. action, {
		ids = { r.id },
		fields = Fields.changed(request),
		status = r.status ~= before and { from = before, to = r.status } or nil,
	})
	Override.endEmptiedRuns(ctx)
end)
