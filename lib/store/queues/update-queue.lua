-- Replaces a queue's settings.
-- In: what settings.lua takes. Refuses: failedQueueLoop, notReusable.
local Queues = require('queues/modules/queues')
local Reusable = require('queues/modules/reusable')
local Settings = require('queues/modules/settings')

return Queues.script(function(ctx, request, queue)
	if request.changes ~= '{}' then
		Settings.requireNoLoop(ctx, request)
		Reusable.requireWorkable(ctx, request, queue)
		Settings.apply(ctx, queue, request, 'queue.update')
	end
end)
