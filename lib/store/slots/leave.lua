-- Takes a branch of a run out of the line for a name.
-- In: run, name, branch.
local Claims = require('slots/modules/claims')

return function(ctx, request)
	local claims = Claims.load(ctx, request.run, request.name)
	for _, claim in ipairs(claims) do
		if claim.branch == request.branch then
			Claims.remove(ctx, request.run, request.name, claims, claim)
			Claims.wake(ctx, request.run)
			return Claims.commit(ctx, request.run, request.name, claims)
		end
	end
end
