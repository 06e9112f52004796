-- Hands the slots of a branch that has ended to the branch around it.
-- In: run, branch, outer. Out: whether it must be called again for more.
local Claims = require('slots/modules/claims')

-- Returns whether the claim has changed.
local function handUp(claim, request)
	local branches, hasChanged = claim.branches, false
	while branches and branches[1] and Claims.isWithin(branches[#branches], request.branch) do
		branches[#branches], hasChanged = nil, true
	end
	if hasChanged and branches[#branches] ~= request.outer then
		branches[#branches + 1] = request.outer
	end
	return hasChanged
end

return function(ctx, request)
	local all = redis.call('HGETALL', Claims.key(ctx, 'of', request.run))
	for position = 1, #all, 2 do
		local claims, hasChanged = cjson.decode(all[position + 1]), false
		for _, claim in ipairs(claims) do
			hasChanged = handUp(claim, request) or hasChanged
		end
		if hasChanged then
			Claims.commit(ctx, request.run, all[position], claims)
			ctx.budget = ctx.budget - 2
			if ctx:isOverBudget() then
				return true
			end
		end
	end
	return false
end
