#!lua flags=allow-oom
-- Starts one run for a condition, if the caps still allow it. This is what makes them hold.
-- In: run, seenStarts, maxParallel, after, rate, take { key, count, filter }, remember.
-- Out: { started, queueName }, and what the run has taken.
--@include launch-rate
--@include launch-registry
--@include run-ended
--@include take

local function hasRoom(request)
	local launch = request.run.launch
	local starts = tonumber(call('HGET', launchKey('memory', launch.condition), 'starts')) or 0
	if starts ~= request.seenStarts
		or call('ZCOUNT', launchKey('runs', launch.condition), HOLDS_SLOT, HOLDS_SLOT) >= request.maxParallel
		or (request.after and call('HEXISTS', launchKey('workflow', request.after), 'live') == 1)
	then
		return false
	end
	if launch.pool then
		local pool = call('HGET', launchKey('pools'), launch.pool)
		if not pool or call('SCARD', launchKey('pool', launch.pool)) >= cjson.decode(pool).slots then
			return false
		end
	end
	local groupKey = launch.group and launchKey('group', launch.group)
	return not groupKey or call('HLEN', groupKey) == call('HEXISTS', groupKey, launch.workflow)
end

return serve(function(request)
	local run, take, launch = request.run, request.take, request.run.launch
	local rate, count = request.rate, take and take.count or 1
	count = rate and math.min(count, rate.count - rateUsed(rate)) or count
	if count < 1 or not hasRoom(request) then
		return { started = false }
	end
	local queue = take and findQueue(take.key)
	if take and (not queue or queue.state.paused or countReady(queue, take.filter) == 0) then
		return { started = false }
	end

	launch.trial = outage.isSuspected(run) or nil
	beginRun(run)
	if take then
		count = #takeReady(queue, run, run.actor, { count = count, filter = take.filter, auto = true })
	end
	-- A run that carries the limit spends it with Get Next.
	if rate and not launch.rate then
		spendRate(rate, run, count)
	end
	fileRun(run)
	call('HINCRBY', launchKey('workflow', launch.workflow), 'live', 1)
	if launch.group then
		call('HINCRBY', launchKey('group', launch.group), launch.workflow, 1)
	end
	call('HSET', launchKey('memory', launch.condition), 'starts', request.seenStarts + 1, 'startedAt', nowText)
	remember(launch.condition, request.remember)
	return { started = true, queueName = queue and call('HGET', keys.titles, queue.id) }
end)
