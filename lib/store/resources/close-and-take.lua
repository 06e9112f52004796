-- Records how a worker's handlers ended, then takes ready resources. Either part may be absent.
-- In: closes, take { count, filter, after }. Out: { unclosed }, { more } or { shortfall }. Refuses: runEnded, notReusable.
local Bursts = require('groups/modules/bursts')
local Closing = require('resources/modules/closing')
local Context = require('core/modules/context')
local Queues = require('queues/modules/queues')
local Rate = require('launch/modules/rate')
local Ready = require('resources/modules/ready')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')
local Times = require('core/modules/times')

local COMPLETED = { as = 'completed' }

-- `closes` is three lists in step: ids, since (which take), and how (false for a plain completion).
-- Returns how many it did not get to.
local function closeStillHeld(ctx, queue, closes, actor, run)
	local since, how, done = closes.since, closes.how, 0
	for position, r in Records.each(ctx, queue, closes.ids) do
		done = position
		-- Otherwise the handler closed it itself, or it was taken away.
		if r and r.taker == run.id and r.since == since[position] then
			Closing.close(ctx, r, how[position] or COMPLETED, actor, run)
		end
	end
	return #closes.ids - done
end

return Queues.script(function(ctx, request, queue)
	local run, take = Runs.calling(ctx, request), request.take
	if request.closes then
		local unclosed = closeStillHeld(ctx, queue, request.closes, request.actor, run)
		if unclosed > 0 then
			return { unclosed = unclosed }
		end
		-- A retry or a group's next resource may now be the first in line.
		Records.commit(ctx)
	end
	if not take then
		return {}
	end

	local rate, count = run.launch and run.launch.rate, take.count
	take.rate = rate
	if queue.state.reusable and take.filter and take.filter.gathers then
		Context.refuse('notReusable', { why = 'takenWhole', name = redis.call('HGET', ctx.keys.titles, queue.id) })
	end
	local taken, more, denied = Take.takeReady(ctx, queue, run, request.actor, take)
	if more or #taken == count then
		return { more = more }
	end
	ctx:commit()
	Queues.watch(ctx, queue, 'watchReady')
	local delayed, nextDueAt = Ready.findDelayed(queue)
	local throttled, gathering, gatheredAt = redis.call('ZCARD', queue.keys.throttled), Bursts.findGathering(queue, take.filter)
	return {
		shortfall = {
			delayed = delayed,
			nextDueAt = Times.earlier(nextDueAt, gatheredAt),
			recheckAt = Times.earlier(Times.earlier(Ready.nextRecheck(ctx, queue), gatheredAt), rate and Rate.freeAt(ctx, rate)),
			paused = Queues.isPaused(ctx, queue),
			pausedUntil = queue.state.pausedUntil,
			waitingGroups = throttled + gathering > 0 and throttled + gathering or nil,
			stopping = (run.stop and not queue.state.reusable or denied == 'stopping') and true or nil,
			alone = denied == 'alone' or nil,
		},
	}
end)
