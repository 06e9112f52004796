-- Changes the fields given, of an open resource.
-- In: id, version (if the change was worked out from one), value, priority, tags, locks, reviewsAhead.
-- Also refuses: resourceFinished, locked, conflict.
local Approvals = require('review/modules/approvals')
local Fields = require('resources/modules/fields')
local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')
local Unlock = require('resources/modules/unlock')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r, run)
	local locks = request.locks or {}
	Locks.requireOpen(r)
	Locks.requireUnlocked(ctx, r, 'write', request)
	if locks.read then
		Locks.requireUnlocked(ctx, r, 'read', request)
	end
	Fields.requireVersion(r, request.version)

	local reason
	if request.value and Approvals.anyAhead(r, run, request.reviewsAhead) then
		request.value, reason = nil, 'The value was kept as a person had approved it'
	end
	Records.change(ctx, r, 'modified', request.actor, { fields = Fields.changed(request), reason = reason })
	if request.value then
		Approvals.voidAhead(ctx, r, run, request)
	end
	Locks.touch(r, request.run)
	Fields.set(ctx, r, request)
	local unwanted = {}
	for kind, wanted in pairs(locks) do
		if wanted then
			Locks.setLock(r, kind, wanted, request)
		else
			unwanted[#unwanted + 1] = kind
		end
	end
	Unlock.removeOwnLocks(ctx, r, unwanted, run)
end)
