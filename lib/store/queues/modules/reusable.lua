-- What stands in the way of a queue's `reusable` setting. queues/reusable.ts has the words.
local Context = require('core/modules/context')
local Queues = require('queues/modules/queues')

local Reusable = {}

local function size(queue, name)
	return redis.call('ZCARD', queue.keys[name])
end

local function refuseIfAny(count, why, request)
	if count > 0 then
		Context.refuse('notReusable', { why = why, count = count, name = request.name })
	end
end

-- `queue` is nil for one that is being created.
function Reusable.requireWorkable(ctx, request, queue)
	local settings = request.settings
	local target = settings.failedQueue and Queues.find(ctx, settings.failedQueue)
	if target and target.state.reusable then
		Context.refuse('notReusable', { why = 'receivesFailed', name = redis.call('HGET', ctx.keys.titles, target.id), other = request.name })
	elseif settings.reusable and settings.failedQueue then
		Context.refuse('notReusable', { why = 'hasFailedQueue', name = request.name })
	elseif not queue or settings.reusable == queue.state.reusable then
		return
	end
	refuseIfAny(math.max(queue.state.held, size(queue, 'active') + size(queue, 'resumed')), 'inProgress', request)
	if settings.reusable then
		local archived = queue.state.archive or { completed = 0, failed = 0 }
		refuseIfAny(size(queue, 'completed') + size(queue, 'failed') + archived.completed + archived.failed, 'finished', request)
		refuseIfAny(size(queue, 'expiring'), 'expiring', request)
		refuseIfAny(redis.call('HLEN', queue.keys.parents), 'children', request)
	end
end

return Reusable
