-- Takes more for a batch that was too much for start.lua alone.
-- In: run, count, filter, rate. Out: { more }, and what it has taken.
local Queues = require('queues/modules/queues')
local Rate = require('launch/modules/rate')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')

return Queues.script(function(ctx, request, queue)
	local run, rate = Runs.calling(ctx, request), request.rate
	local count = rate and math.min(request.count, rate.count - Rate.used(ctx, rate)) or request.count
	if count < 1 then
		return {}
	end
	local taken, more = Take.takeReady(ctx, queue, run, run.actor, { count = count, filter = request.filter, auto = true })
	if rate then
		Rate.spend(ctx, rate, run, #taken)
	end
	return { more = more }
end)
