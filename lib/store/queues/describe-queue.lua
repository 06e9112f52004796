-- Out: a queue's settings and counts.
local Describe = require('queues/modules/describe')
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, _, queue)
	return Describe.describe(ctx, queue)
end)
