-- Ends the pause that a Postpone has put on a group or, with none, on the queue.
-- In: group (escaped). Out: whether there was one.
local Audit = require('access/modules/audit')
local Pauses = require('groups/modules/pauses')
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, request, queue)
	local ended = Pauses.finish(ctx, queue, request.group)
	if ended then
		local details = request.group and '{"group":"' .. request.group .. '"}' or '{}'
		Audit.add(ctx, request.actor, 'queue.endPause', redis.call('HGET', ctx.keys.titles, queue.id), details)
	end
	return ended
end)
