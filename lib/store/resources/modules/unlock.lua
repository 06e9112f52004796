local Locks = require('resources/modules/locks')

local Unlock = {}

-- Removes the run's own locks of the kinds given. A taken resource left with none is given back.
function Unlock.removeOwnLocks(ctx, r, kinds, run)
	local extra, runId = r.extra, run.id
	for _, kind in ipairs(kinds) do
		if Locks.lockOwner(r, kind) == runId then
			extra[kind] = nil
			if r.taker == runId and extra.freed then
				Locks.handBack(ctx, r, run)
				r.status = 'new'
			elseif r.taker == runId then
				extra.freed = kind
			end
		end
	end
end

return Unlock
