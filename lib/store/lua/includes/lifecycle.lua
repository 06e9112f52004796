-- The ways in which an attempt ends.
--@include add
--@include locks
--@include outage

local MAX_RETRY_DELAY_MS = 3600000
-- A failure that costs nothing must not let a loop spin.
local MIN_EXCUSED_DELAY_MS = 1000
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
	if run and not reason and outage.isEvidence(r, run) then
		outage.noteSuccess(run, tonumber(r.since))
	end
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

-- Ends an attempt that failed. It costs one of those left, unless it is `excused`.
local function failAttempt(r, actor, run, reason, excused)
	local x, left = r.x, tonumber(r.left)
	if left and left <= 1 and not excused then
		finish(r, actor, run, reason)
		r.left = '0'
		return
	end
	if excused then
		change(r, 'givenBack', actor, { reason = 'No attempt was spent, because this looks like an outage: ' .. reason })
	else
		change(r, 'attemptFailed', actor, { reason = reason, attempt = tonumber(r.attempt) })
	end
	countAttempt(r, run, reason)
	letGo(r, run.id)
	local delay = math.max(retryDelay(r), excused and MIN_EXCUSED_DELAY_MS or 0)
	if delay > 0 and now + delay > (x.notBefore or 0) then
		x.notBefore, x.retrying = now + delay, true
	end
	r.status, x.reason = 'new', reason
	if not excused then
		r.attempt, r.left = r.attempt + 1, left and left - 1 or ''
	end
	if x.expiresAt and x.expiresAt <= now and not isInHands(r) then
		finish(r, actor, nil, EXPIRED)
	end
end

-- An error, a timeout, a dead process or a Fail with a retry.
local function failBySystem(r, actor, run, reason)
	edit(r)
	failAttempt(r, actor, run, reason, outage.excuses(r, run))
end
