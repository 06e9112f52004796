-- A queue's running totals as they stand. Those of earlier minutes are stored, and never change.
-- Out: { totals, lastDueAt }.
local Queues = require('queues/modules/queues')

local function lastScore(key)
	return tonumber(redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]) or 0
end

return Queues.script(function(_, _, queue)
	local lastDueAt = math.max(lastScore(queue.keys.retrying), lastScore(queue.keys.deferred))
	return { totals = Queues.currentTotals(queue), lastDueAt = lastDueAt > 0 and lastDueAt or nil }
end)
