-- Records how a worker's handlers ended, then takes ready resources. Either part may be absent.
-- In: closes, take { count, filter }. Out: { unclosed }, { more } or { shortfall }. Refuses: runEnded.
local Closing = require('resources/modules/closing')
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

local function takeWithinRate(ctx, queue, run, actor, take, rate)
	local count = math.min(take.count, rate.count - Rate.used(ctx, rate))
	if count < 1 then
		return {}
	end
	local taken, more, denied = Take.takeReady(ctx, queue, run, actor, { count = count, filter = take.filter })
	Rate.spend(ctx, rate, run, #taken)
	return taken, more, denied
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

	local rate = run.launch and run.launch.rate
	local taken, more, denied = (rate and takeWithinRate or Take.takeReady)(ctx, queue, run, request.actor, take, rate)
	if more or #taken == take.count then
		return { more = more }
	end
	ctx:commit()
	Queues.watch(ctx, queue, 'watchReady')
	local delayed, nextDueAt = Ready.findDelayed(queue)
	return {
		shortfall = {
			delayed = delayed,
			nextDueAt = nextDueAt,
			recheckAt = Times.earlier(Ready.nextRecheck(ctx, queue), rate and Rate.freeAt(ctx, rate)),
			paused = queue.state.paused,
			stopping = (run.stop or denied == 'stopping') and true or nil,
			alone = denied == 'alone' or nil,
		},
	}
end)
