-- In: key, a name in folded case. Out: { queue } or, if there is none, { names } of all queues.
local Queues = require('queues/modules/queues')

return function(ctx, request)
	local queue = request.key and Queues.find(ctx, request.key)
	if not queue then
		return { names = redis.call('HVALS', ctx.keys.titles) }
	end
	local state, about = queue.state, redis.call('HGET', ctx.keys.about, queue.id)
	return { queue = { id = queue.id, createdAt = state.createdAt, revision = state.revision, reusable = state.reusable, about = about } }
end
