-- Does a page of what has come due: ended leases, the queues' timers, and keys that have expired.
-- In: queueIds. Out: { urgent, chores, ending, trash, graceMs }; all but the last say what is left to do.
local ExpiredLeases = require('maintenance/modules/expired-leases')
local Expiry = require('core/modules/expiry')
local Queues = require('queues/modules/queues')
local Timers = require('maintenance/modules/timers')

local EXPIRY_PAGE = 200

local function isDue(ctx, queue)
	return queue and (Queues.isBehind(queue) or queue.state.timerAt and queue.state.timerAt <= ctx.now)
end

return function(ctx, request)
	local result = { graceMs = 0, ending = {}, trash = redis.call('EXISTS', ctx.keys.trash) == 1 }
	ExpiredLeases.endRuns(ctx, result)
	result.chores = Expiry.sweep(ctx, EXPIRY_PAGE)
	-- Ending a run may have set off a timer in a queue that was not overdue before.
	local due = {}
	for _, id in ipairs(request.queueIds) do
		Queues.open(ctx, id)
	end
	for _, queue in pairs(ctx.queues) do
		due[#due + 1] = isDue(ctx, queue) and queue or nil
	end
	for _, queue in ipairs(due) do
		if ctx:isOverBudget() then
			result.urgent = true
		else
			local urgent, chores = Timers.processDue(ctx, queue)
			result.urgent, result.chores, ctx.budget = result.urgent or urgent, result.chores or chores, ctx.budget - 4
		end
	end
	return result
end
