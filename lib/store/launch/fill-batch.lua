-- Takes more for a batch or a whole group that was too much for start.lua alone.
-- In: run, count, filter, rate, after. Out: { more }, and what it has taken.
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')

return Queues.script(function(ctx, request, queue)
	local options = { count = request.count, filter = request.filter, rate = request.rate, after = request.after, auto = true }
	local run = Runs.calling(ctx, request)
	local _, more = Take.takeReady(ctx, queue, run, run.actor, options)
	return { more = more }
end)
