-- Settles the groups that have come due, and after a change of the queue's settings all of them.
local Layout = require('core/modules/layout')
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

local function fire(ctx, queue, name)
	local groups = redis.call('ZRANGEBYSCORE', queue.keys[name], '-inf', ctx.nowText, 'LIMIT', 0, PAGE)
	for _, group in ipairs(groups) do
		if ctx:isOverBudget() then
			return true
		end
		redis.call('ZREM', queue.keys[name], group)
		if name == 'rateEnds' then
			Limits.forgetStarts(ctx, queue, group)
		end
		settle(ctx, queue, group)
	end
	return #groups == PAGE
end

-- Returns whether there is more. The caller saves the queue.
function GroupTimers.processDue(ctx, queue)
	local state, wasUnsettled = queue.state, queue.state.unsettled
	state.unsettled = nil
	local more = sweep(ctx, queue)
	for _, name in ipairs(Layout.groupTimers) do
		more = fire(ctx, queue, name) or more
	end
	state.unsettled = state.unsettled or (wasUnsettled and more) or nil
	return more or state.unsettled
end

return GroupTimers
