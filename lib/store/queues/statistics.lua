-- A queue's running totals at the boundaries of some steps.
-- In: stepMinutes, steps. Out: { firstMinute, totals }.
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, request, queue)
	local step, current = request.stepMinutes, Queues.currentTotals(queue)
	local firstMinute = (math.floor(ctx.now / 60000 / step) - request.steps + 1) * step
	local totals = {}
	for position = 1, request.steps + 1 do
		local boundary = firstMinute + (position - 1) * step
		if boundary > current[1] then
			totals[position] = current
		else
			local stored = redis.call('ZREVRANGEBYSCORE', queue.keys.totals, boundary - 1, '-inf', 'LIMIT', 0, 1)[1]
			totals[position] = stored and cjson.decode(stored) or { 0, 0, 0, 0, 0, 0, 0 }
		end
	end
	return { firstMinute = firstMinute, totals = totals }
end)
