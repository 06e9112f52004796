local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')

-- Makes a script that runs `handle(ctx, request, r, run)` on the resource `request.id`, and replies with
-- that resource and its `parts`: 'values', or 'results' for both. Refuses: runEnded, resourceNotFound, revoked.
return function(parts, handle)
	return Queues.script(function(ctx, request, queue)
		local run = Runs.calling(ctx, request)
		local r = Locks.requireResource(queue, request)
		ctx:addToReply(r, parts)
		return handle(ctx, request, r, run)
	end)
end
