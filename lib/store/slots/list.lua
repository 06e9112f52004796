-- Who holds and awaits each name, for as many as the budget allows.
-- In: names, waitersListed. Out: for each, false or { title, holders, waiters, waiterCount }.
local Claims = require('slots/modules/claims')
local Queues = require('queues/modules/queues')

local function handle(ctx, request)
	local described = {}
	for position, name in ipairs(request.names) do
		Claims.passOn(ctx, name)
		local title = redis.call('HGET', Claims.key(ctx, 'names'), name)
		local holders, waiters = Claims.first(ctx, 'holders', name, 0), Claims.first(ctx, 'line', name, request.waitersListed)
		for _, holder in ipairs(holders) do
			holder.parked = not redis.call('ZSCORE', ctx.keys.leases, holder.run)
		end
		described[position] = title and { title = title, holders = holders, waiters = waiters, waiterCount = redis.call('ZCARD', Claims.key(ctx, 'line', name)) }
		ctx.budget = ctx.budget - 2 - #holders - #waiters
		if ctx:isOverBudget() then
			break
		end
	end
	return described
end

return { findDue = Queues.findDue, handle = handle }
