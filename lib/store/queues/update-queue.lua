-- Replaces a queue's settings.
-- In: what settings.lua takes. Refuses: failedQueueLoop.
local Queues = require('queues/modules/queues')
local Settings = require('queues/modules/settings')

return Queues.script(function(ctx, request, queue)
	if request.changes ~= '{}' then
		Settings.requireNoLoop(ctx, request)
		Settings.apply(ctx, queue, request, 'queue.update')
	end
end)
