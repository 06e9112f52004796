-- A queue's running totals as they stand. Those of earlier minutes are stored, and never change.
local Queues = require('queues/modules/queues')

return Queues.script(function(_, _, queue)
	return Queues.currentTotals(queue)
end)
