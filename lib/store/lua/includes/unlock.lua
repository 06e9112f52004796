--@include locks

-- Removes the run's own locks of the kinds given. A taken resource left with none is given back.
local function removeOwnLocks(r, kinds, run)
	local x, runId = r.x, run.id
	for _, kind in ipairs(kinds) do
		if lockOwner(r, kind) == runId then
			x[kind] = nil
			if r.taker == runId and x.freed then
				handBack(r, run)
				r.status = 'new'
			elseif r.taker == runId then
				x.freed = kind
			end
		end
	end
end
