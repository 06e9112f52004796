-- Settles the groups that have come due, and after a change of the queue's settings all of them.
local Limits = require('groups/modules/limits')
local Line = require('groups/modules/line')
local Records = require('core/modules/records')

local GroupTimers = {}

local PAGE = 100

local function settle(ctx, queue, group)
	ctx.budget = ctx.budget - 2
	Records.markGroup(ctx, queue, group)
	Records.commit(ctx)
end

local function sweep(ctx, queue)
	local state = queue.state
	while state.groupSweep and not ctx:isOverBudget() do
		local group = Line.nextGroup(queue, state.groupSweep)
		state.groupSweep = group and Line.beyond(group)
		if group then
			settle(ctx, queue, group)
		end
	end
	return state.groupSweep ~= nil
end

local function fire(ctx, queue, name, act)
	local groups = redis.call('ZRANGEBYSCORE', queue.keys[name], '-inf', ctx.nowText, 'LIMIT', 0, PAGE)
	for _, group in ipairs(groups) do
		if ctx:isOverBudget() then
			return true
		end
		redis.call('ZREM', queue.keys[name], group)
		act(ctx, queue, group)
	end
	return #groups == PAGE
end

-- Returns whether there is more. The caller saves the queue.
function GroupTimers.processDue(ctx, queue)
	local state, wasUnsettled = queue.state, queue.state.unsettled
	state.unsettled = nil
	local more = sweep(ctx, queue)
	more = fire(ctx, queue, 'pauses', settle) or more
	more = fire(ctx, queue, 'throttled', settle) or more
	state.unsettled = state.unsettled or (wasUnsettled and more) or nil
	return more or state.unsettled
end

-- This only frees memory, so no take waits for it. Returns whether there is more.
function GroupTimers.forgetStarts(ctx, queue)
	return fire(ctx, queue, 'rateEnds', Limits.forgetStarts)
end

return GroupTimers
