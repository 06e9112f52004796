-- Gives up a branch's hold on a name. The slot is free once no branch of the run holds it.
-- In: name, branch, orOuter (with no hold of its own, give up that of a branch around it).
-- Out: { released, stillHeld }. Refuses: runEnded.
local Claims = require('slots/modules/claims')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run, name, branch = Runs.calling(ctx, request), request.name, request.branch
	local claims, held, at = Claims.load(ctx, run.id, name), nil, nil
	for _, claim in ipairs(claims) do
		for position, holder in ipairs(claim.branches or {}) do
			local fits = holder == branch or (request.orOuter and Claims.isWithin(branch, holder))
			if fits and (not held or #holder > #held.branches[at]) then
				held, at = claim, position
			end
		end
	end
	if held then
		table.remove(held.branches, at)
		if not held.branches[1] then
			Claims.remove(ctx, run.id, name, claims, held)
		end
		Claims.commit(ctx, run.id, name, claims)
	end
	return { released = held ~= nil, stillHeld = claims[1] ~= nil }
end
