--@include locks

-- The kind of another's lock that stands in the way of reading with the locks asked for.
local function lockAgainstGet(r, request)
	if isLockedAgainst(r, 'read', request) then
		return 'read'
	end
	return request.locks.write and isLockedAgainst(r, 'write', request) and 'write' or nil
end

-- Reads and locks in one step.
local function get(r, request)
	change(r, 'read', request.actor)
	touch(r, request.run)
	for kind, wanted in pairs(request.locks) do
		-- Getting a resource again must not cut short the run's own dated lock.
		if wanted and not (wanted == true and r.x[kind]) then
			setLock(r, kind, wanted, request)
		end
	end
	showWith(r, 'values')
end
