#!lua flags=allow-oom
-- Does a page of what has come due: ended leases, the queues' timers, and deleted queues' remains.
-- In: queueIds. Out: { urgent, chores, graceMs }; the first two say what is left to do.
--@safe-to-repeat
--@include end-run
--@include timers

local LEASE_PAGE = 50

-- A run cannot renew while Redis is away. So after a silence that would explain the missed
-- renewals, it gets one short lease more.
local function graceFor(run, leaseEnd)
	if run.ending or run.graceUntil == leaseEnd then
		return nil
	end
	local quiet = call('HMGET', catalogKey, 'quietMs', 'quietEndedAt')
	local explained = now - quiet[2] < GRACE_MS and tonumber(quiet[1]) >= run.leaseMs / 2
	return explained and math.min(run.leaseMs, GRACE_MS) or nil
end

local function endExpiredRuns(result)
	local expired = call('ZRANGEBYSCORE', keys.leases, '-inf', nowText, 'WITHSCORES', 'LIMIT', 0, LEASE_PAGE)
	result.urgent = #expired == LEASE_PAGE * 2
	for position = 1, #expired, 2 do
		local run = loadRun(expired[position])
		local graceMs = run and graceFor(run, tonumber(expired[position + 1]))
		if not run then
			call('ZREM', keys.leases, expired[position])
		elseif graceMs then
			run.graceUntil, result.graceMs = now + graceMs, math.max(result.graceMs, graceMs)
			call('ZADD', keys.leases, run.graceUntil, run.id)
			saveRun(run)
		elseif isTired() or not endRun(run, { outcome = 'died' }) then
			result.urgent = true
		end
	end
end

-- Returns true while there may be more.
local function emptyTrash()
	local entry = call('HRANDFIELD', keys.trash, 1, 'WITHVALUES')
	if not entry[1] then
		return false
	end
	-- A cursor from before a restart or a failover would skip keys.
	local server = (string.match(call('INFO', 'server'), 'run_id:(%x+)') or '') .. ' '
	local cursor = string.match(entry[2], '^' .. server .. '(%d+)$') or '0'
	local found = call('SCAN', cursor, 'MATCH', prefix .. entry[1] .. ':*', 'COUNT', 1000)
	if #found[2] > 0 then
		call('UNLINK', unpack(found[2]))
	end
	if found[1] == '0' then
		call('HDEL', keys.trash, entry[1])
	else
		call('HSET', keys.trash, entry[1], server .. found[1])
	end
	return true
end

return serve(function(request)
	local result = { graceMs = 0 }
	endExpiredRuns(result)
	result.chores = emptyTrash()
	-- Ending a run may have set off a timer in a queue that was not overdue before.
	local queueIds = {}
	for _, id in ipairs(request.queueIds) do
		openQueue(id)
	end
	for id, queue in pairs(openQueues) do
		queueIds[#queueIds + 1] = queue and queue.state.timerAt and queue.state.timerAt <= now and id or nil
	end
	for _, id in ipairs(queueIds) do
		local urgent, chores = tidyQueue(openQueue(id))
		result.urgent, result.chores = result.urgent or urgent, result.chores or chores
	end
	return result
end)
