-- The ways in which an attempt ends.
local Copies = require('resources/modules/copies')
local Finish = require('core/modules/finish')
local Layout = require('core/modules/layout')
local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Reasons = require('queues/modules/reasons')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

local Attempts = {}

local MAX_RETRY_DELAY_MS = 3600000
-- A failure that costs nothing must not let a loop spin.
local MIN_EXCUSED_DELAY_MS = 1000

function Attempts.countHandling(ctx, r)
	local state = r.queue.state
	if r.taker ~= '' then
		state.handled, state.handlingMs = state.handled + 1, state.handlingMs + math.max(0, ctx.now - r.since)
	end
end

local function countAttempt(ctx, r, run, reason)
	Attempts.countHandling(ctx, r)
	Runs.tally(ctx, run, reason and 'failed' or 'completed', 1)
	if reason then
		Reasons.note(ctx, r.queue, reason)
	end
end

-- Completes the resource or, given a reason and a FailureKind, fails it for good.
function Attempts.finish(ctx, r, actor, run, reason, kind)
	Records.change(ctx, r, reason and 'failed' or 'completed', actor, reason and { reason = reason, attempt = tonumber(r.attempt) })
	countAttempt(ctx, r, run, reason)
	if run and not reason and Outage.isEvidence(r, run) then
		Outage.noteSuccess(ctx, run, tonumber(r.since))
	end
	Finish.mark(ctx, r, reason, kind)
	if reason then
		Copies.owe(ctx, r, actor)
	end
end

function Attempts.expireIfDue(ctx, r, actor)
	if Record.canExpire(r) and r.extra.expiresAt <= ctx.now then
		Attempts.finish(ctx, r, actor, nil, Layout.expired, 'expired')
	end
end

local function retryDelay(ctx, r)
	local jitter = 0.8 + (ctx.micros + Record.arrivalOf(r) * 7919) % 401 / 1000
	local delay = r.queue.state.retryDelayMs * 2 ^ math.min(r.attempt - 1, 32)
	return math.floor(math.min(math.min(delay, MAX_RETRY_DELAY_MS) * jitter, MAX_RETRY_DELAY_MS))
end

-- Ends an attempt that failed. It costs one of those left, unless it is `excused`.
function Attempts.failAttempt(ctx, r, actor, run, reason, excused)
	local extra, left = r.extra, tonumber(r.left)
	if left and left <= 1 and not excused then
		Attempts.finish(ctx, r, actor, run, reason, 'system')
		r.left = '0'
		return
	end
	if excused then
		Records.change(ctx, r, 'givenBack', actor, { reason = 'No attempt was spent, because this looks like an outage: ' .. reason })
	else
		Records.change(ctx, r, 'attemptFailed', actor, { reason = reason, attempt = tonumber(r.attempt) })
	end
	countAttempt(ctx, r, run, reason)
	Locks.letGo(r, run.id)
	local delay = math.max(retryDelay(ctx, r), excused and MIN_EXCUSED_DELAY_MS or 0)
	if delay > 0 and ctx.now + delay > (extra.notBefore or 0) then
		extra.notBefore, extra.retrying = ctx.now + delay, true
	end
	r.status, extra.reason = 'new', reason
	if not excused then
		r.attempt, r.left = r.attempt + 1, left and left - 1 or ''
	end
	Attempts.expireIfDue(ctx, r, actor)
end

-- An error, a timeout, a dead process or a Fail with a retry.
function Attempts.failBySystem(ctx, r, actor, run, reason)
	Records.edit(ctx, r)
	Attempts.failAttempt(ctx, r, actor, run, reason, Outage.excuses(ctx, r, run))
end

return Attempts
