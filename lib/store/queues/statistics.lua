-- A queue's running totals at the boundaries of some steps, and its latest failure reasons.
-- In: stepMinutes, steps. Out: { firstMinute, totals, reasons }.
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, request, queue)
	local step, current = request.stepMinutes, Queues.currentTotals(queue)
	local firstMinute = (math.floor(ctx.now / 60000 / step) - request.steps + 1) * step
	local totals, reasons = {}, {}
	for position = 1, request.steps + 1 do
		local boundary = firstMinute + (position - 1) * step
		if boundary > current[1] then
			totals[position] = current
		else
			local stored = redis.call('ZREVRANGEBYSCORE', queue.keys.totals, boundary - 1, '-inf', 'LIMIT', 0, 1)[1]
			totals[position] = stored and cjson.decode(stored) or { 0, 0, 0, 0, 0, 0, 0 }
		end
	end
	for _, failure in ipairs(redis.call('LRANGE', queue.keys.failures, 0, -1)) do
		local space = string.find(failure, ' ', 1, true)
		if tonumber(string.sub(failure, 1, space - 1)) >= firstMinute * 60000 then
			reasons[#reasons + 1] = string.sub(failure, space + 1)
		end
	end
	return { firstMinute = firstMinute, totals = totals, reasons = reasons }
end)
