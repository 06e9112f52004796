-- The ways in which an attempt ends.
--@include add
--@include locks
--@include runs

local MAX_RETRY_DELAY_MS = 3600000
local EXPIRED = 'It expired before it was processed'

-- What stays true of a resource once it is finished.
local LASTING = { tags = true, group = true, parent = true, files = true, size = true, dueBy = true, expiresAt = true, revoked = true }

local function countAttempt(r, run, reason)
	local state = r.queue.state
	if r.taker ~= '' then
		state.handled, state.handlingMs = state.handled + 1, state.handlingMs + math.max(0, now - r.since)
	end
	tally(run, reason and 'failed' or 'completed', 1)
	if reason then
		call('LPUSH', r.queue.keys.failures, nowText .. ' ' .. reason)
		call('LTRIM', r.queue.keys.failures, '0', '999')
	end
end

local function copyToFailedQueue(r, target, actor)
	local x, from = r.x, r.queue.keys
	-- A copy must never be dropped as a duplicate, so it gives up a reference that is in use.
	local free = r.reference ~= '' and call('HEXISTS', target.keys.references, r.reference) == 0
	local copy = addRecord(
		target,
		originOf(actor),
		(arrivalOf(r) - r.rank) / RANKS_PER_PRIORITY,
		free and r.reference or nil,
		{ tags = x.tags, group = x.group, files = x.files, parent = r.id, reason = x.reason },
		call('HGET', from.values, r.id),
		x.files and call('HGET', from.files, r.id)
	)
	if free then
		call('HSET', target.keys.references, r.reference, copy.id)
	end
end

-- Completes the resource or, given a reason, fails it for good.
local function finish(r, actor, run, reason)
	local queue, x, status = r.queue, r.x, reason and 'failed' or 'completed'
	change(r, status, actor, reason and { reason = reason, attempt = tonumber(r.attempt) })
	countAttempt(r, run, reason)
	queue.state[status] = queue.state[status] + 1
	r.status, r.taker, r.since = status, '', nowText
	if next(x) then
		for field in pairs(x) do
			x[field] = LASTING[field] and x[field] or nil
		end
	end
	if not reason then
		return
	end
	x.reason = reason
	if r.reference ~= '' then
		call('HDEL', queue.keys.references, r.reference)
	end
	local target = queue.state.failedQueue and findQueue(queue.state.failedQueue)
	if target then
		copyToFailedQueue(r, target, actor)
	end
end

local function retryDelay(r)
	local jitter = 0.8 + (clock[2] + arrivalOf(r) * 7919) % 401 / 1000
	local delay = r.queue.state.retryDelayMs * 2 ^ math.min(r.attempt - 1, 32)
	return math.floor(math.min(math.min(delay, MAX_RETRY_DELAY_MS) * jitter, MAX_RETRY_DELAY_MS))
end

local function spendAttempt(r, actor, run, reason)
	local x, left = r.x, tonumber(r.left)
	if left and left <= 1 then
		finish(r, actor, run, reason)
		r.left = '0'
		return
	end
	change(r, 'attemptFailed', actor, { reason = reason, attempt = tonumber(r.attempt) })
	countAttempt(r, run, reason)
	letGo(r, run.id)
	local delay = retryDelay(r)
	if delay > 0 and now + delay > (x.notBefore or 0) then
		x.notBefore, x.retrying = now + delay, true
	end
	r.status, r.attempt, r.left, x.reason = 'new', r.attempt + 1, left and left - 1 or '', reason
	if x.expiresAt and x.expiresAt <= now and not isInHands(r) then
		finish(r, actor, nil, EXPIRED)
	end
end

local function giveBack(r, actor, runId, reason)
	change(r, 'givenBack', actor, reason and { reason = reason })
	letGo(r, runId)
	r.status = 'new'
end
