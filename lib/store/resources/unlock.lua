-- Removes the run's own locks. It is an error if only someone else has those that are named.
-- In: id, lock ('read', 'write' or 'both'). Also refuses: notOwnLock.
local Context = require('core/modules/context')
local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')
local Unlock = require('resources/modules/unlock')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r, run)
	local both = request.lock == 'both'
	local kinds, own, foreign = both and Locks.KINDS or { request.lock }, false, nil
	for _, kind in ipairs(kinds) do
		own = own or Locks.lockOwner(r, kind) == run.id
		foreign = Locks.isLockedAgainst(r, kind, request) and kind or foreign
	end
	if foreign and not own then
		Context.refuse('notOwnLock', { id = r.id, kind = foreign, record = r.raw })
	end

	if own or (both and r.extra.touched and r.extra.touched[run.id]) then
		Records.change(ctx, r, 'unlocked', request.actor)
		Unlock.removeOwnLocks(ctx, r, kinds, run)
		if Locks.lockOwner(r, 'read') ~= run.id and Locks.lockOwner(r, 'write') ~= run.id then
			Locks.handBack(ctx, r, run)
		end
	end
end)
