-- Deletes one resource of any status.
-- In: id, version. Out: { deleted, archived }. Refuses: runEnded, revoked, locked, conflict.
local Audit = require('access/modules/audit')
local Fields = require('resources/modules/fields')
local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Remove = require('resources/modules/remove')
local Runs = require('runs/modules/runs')
local Schedule = require('archive/modules/schedule')

return Queues.script(function(ctx, request, queue)
	local run = Runs.calling(ctx, request)
	local r = Records.load(queue, request.id)
	if not r then
		return { deleted = false, archived = Schedule.archivedIn(queue) }
	end
	Locks.requireNotRevoked(r, request)
	local kind = Remove.lockAgainstDelete(r, request, request.person)
	if kind then
		Locks.refuseLocked(ctx, r, kind)
	end
	Fields.requireVersion(r, request.version)
	-- Some workflows delete what they have done.
	if run and Outage.isEvidence(r, run) then
		Outage.noteSuccess(ctx, run, tonumber(r.since))
	end
	Remove.remove(ctx, r)
	Audit.addForResources(ctx, request, queue, 'resources.delete', { ids = { r.id } })
	return { deleted = true }
end)
