local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')

local Get = {}

-- The kind of another's lock that stands in the way of reading with the locks asked for.
function Get.lockAgainstGet(r, request)
	if Locks.isLockedAgainst(r, 'read', request) then
		return 'read'
	end
	return request.locks.write and Locks.isLockedAgainst(r, 'write', request) and 'write' or nil
end

-- Reads and locks in one step.
function Get.get(ctx, r, request)
	Records.change(ctx, r, 'read', request.actor)
	Locks.touch(r, request.run)
	for kind, wanted in pairs(request.locks) do
		-- Getting a resource again must not cut short the run's own dated lock.
		if wanted and not (wanted == true and r.extra[kind]) then
			Locks.setLock(r, kind, wanted, request)
		end
	end
	ctx:addToReply(r, 'values')
end

return Get
