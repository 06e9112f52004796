-- Does a page of what has come due: ended leases, the queues' timers, and deleted queues' remains.
-- In: queueIds, or none for all queues. Out: { urgent, chores, graceMs }; the first two say what is left to do.
local ExpiredLeases = require('maintenance/modules/expired-leases')
local Queues = require('queues/modules/queues')
local Timers = require('maintenance/modules/timers')
local Trash = require('maintenance/modules/trash')

return function(ctx, request)
	local result = { graceMs = 0 }
	ExpiredLeases.endRuns(ctx, result)
	result.chores = Trash.empty(ctx)
	-- Ending a run may have set off a timer in a queue that was not overdue before.
	local queueIds = {}
	for _, id in ipairs(request.queueIds or redis.call('HKEYS', ctx.keys.titles)) do
		Queues.open(ctx, id)
	end
	for id, queue in pairs(ctx.queues) do
		queueIds[#queueIds + 1] = queue and queue.state.timerAt and queue.state.timerAt <= ctx.now and id or nil
	end
	for _, id in ipairs(queueIds) do
		local urgent, chores = Timers.processDue(ctx, Queues.open(ctx, id))
		result.urgent, result.chores = result.urgent or urgent, result.chores or chores
	end
	return result
end
