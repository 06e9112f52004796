-- Replies with resources by ID, and changes nothing.
-- In: ids, withValues. Out: { read }, how many of the IDs it got to.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')

return Queues.script(function(ctx, request, queue)
	for position, r in ipairs(Records.loadAll(queue, request.ids)) do
		if r then
			Records.addToReply(ctx, r, request.withValues and 'results' or nil)
		end
		if ctx:isOverBudget() then
			return { read = position }
		end
	end
	return { read = #request.ids }
end)
