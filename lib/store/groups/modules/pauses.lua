-- The pauses that Postpone asks for, which end by themselves. One is never shortened by another.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Times = require('core/modules/times')

local Pauses = {}

-- Pauses the group or, with none, the whole queue.
function Pauses.begin(ctx, queue, group, untilAt)
	local state = queue.state
	if untilAt <= ctx.now then
		return
	elseif group then
		state.pausesGroups = true
		redis.call('ZADD', queue.keys.pauses, 'GT', untilAt, group)
		Records.markGroup(ctx, queue, group)
	else
		state.pausedUntil = math.max(state.pausedUntil or 0, untilAt)
	end
	Times.wakeBy(queue, untilAt)
	Queues.save(ctx, queue)
end

-- Returns whether there was one.
function Pauses.finish(ctx, queue, group)
	if group then
		Records.markGroup(ctx, queue, group)
		return redis.call('ZREM', queue.keys.pauses, group) == 1
	elseif not queue.state.pausedUntil then
		return false
	end
	Queues.change(ctx, queue)
	queue.state.pausedUntil, queue.gained = nil, true
	return true
end

return Pauses
