-- In: key, a name in folded case. Out: { queue } or, if there is none, { names } of all queues.
local Queues = require('queues/modules/queues')

return function(ctx, request)
	local queue = request.key and Queues.find(ctx, request.key)
	if not queue then
		return { names = redis.call('HVALS', ctx.keys.titles) }
	end
	return { queue = { id = queue.id, revision = queue.state.revision, reusable = queue.state.reusable, about = redis.call('HGET', ctx.keys.about, queue.id) } }
end
