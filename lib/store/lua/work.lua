#!lua flags=allow-oom
-- Records how a worker's handlers ended, then takes ready resources. Either part may be absent.
-- In: closes, take { count, filter }. Out: { more } or { shortfall }. Refuses: runEnded.
--@resident
--@include close
--@include launch-rate
--@include take

local COMPLETED = { as = 'completed' }

-- `closes` is three lists in step: ids, since (which take), and how (false for a plain completion).
local function closeStillHeld(queue, closes, actor, run)
	local records, since, how = loadAll(queue, closes.ids), closes.since, closes.how
	for position = 1, #records do
		local r = records[position]
		-- Otherwise the handler closed it itself, or it was taken away.
		if r and r.taker == run.id and r.since == since[position] then
			close(r, how[position] or COMPLETED, actor, run)
		end
	end
end

local function takeWithinRate(queue, run, actor, take, rate)
	local count = math.min(take.count, rate.count - rateUsed(rate))
	if count < 1 then
		return {}
	end
	local taken, more, denied = takeReady(queue, run, actor, { count = count, filter = take.filter })
	spendRate(rate, run, #taken)
	return taken, more, denied
end

return serveQueue(function(request, queue)
	local run, take = callingRun(request), request.take
	if request.closes then
		closeStillHeld(queue, request.closes, request.actor, run)
		-- A retry or a group's next resource may now be the first in line.
		commitRecords()
	end
	if not take then
		return {}
	end

	local rate = run.launch and run.launch.rate
	local taken, more, denied = (rate and takeWithinRate or takeReady)(queue, run, request.actor, take, rate)
	if more or #taken == take.count then
		return { more = more }
	end
	commit()
	watchQueue(queue, 'watchReady')
	local delayed, nextDueAt = findDelayed(queue)
	return {
		shortfall = {
			delayed = delayed,
			nextDueAt = nextDueAt,
			recheckAt = earlier(nextRecheck(queue), rate and rateFreeAt(rate)),
			paused = queue.state.paused,
			stopping = (run.stop or denied == 'stopping') and true or nil,
			alone = denied == 'alone' or nil,
		},
	}
end)
