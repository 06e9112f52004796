local Add = require('resources/modules/add')
local Attempts = require('resources/modules/attempts')
local Context = require('core/modules/context')
local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Pauses = require('groups/modules/pauses')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')
local Writes = require('core/modules/writes')

local Closing = {}

local REST_AFTER_FAILURE_MS = 1000

function Closing.storeResult(ctx, r, position)
	local result = ctx:blob(position)
	Writes.buffer(ctx.additions, 'HSET', r.queue.keys.results, r.id, result)
	if #result > Add.LARGE_VALUE then
		Add.noteSize(ctx, r, redis.call('HSTRLEN', r.queue.keys.values, r.id) + #result)
	end
end

function Closing.requireClosable(ctx, r, request)
	Locks.requireOpen(r)
	if r.extra.aside then
		Context.refuse('setAside', { id = r.id, aside = r.extra.aside })
	elseif r.status == 'new' and r.extra.unseenBy == request.run then
		Context.refuse('rewritten', { id = r.id })
	elseif request.holdBack == 'group' and not r.extra.group then
		Context.refuse('noGroup', { id = r.id })
	end
	Locks.requireUnlocked(ctx, r, 'write', request)
	if r.taker ~= '' and r.taker ~= request.run then
		Locks.refuseLocked(ctx, r, 'write')
	end
end

-- Call it when the run's take is about to end.
function Closing.leaveOutParking(ctx, r, run)
	local parkedMs = r.taker == run.id and Runs.parkedSince(ctx, run, tonumber(r.since)) or 0
	if parkedMs > 0 then
		Records.edit(ctx, r)
		r.extra.parkedMs = (r.extra.parkedMs or 0) + parkedMs
	end
end

-- The run's part is done, and the resource waits in progress for its 'children' or a 'review'.
function Closing.setAside(ctx, r, run, aside)
	local extra = r.extra
	Closing.leaveOutParking(ctx, r, run)
	Attempts.countHandling(ctx, r)
	if Outage.isEvidence(r, run) then
		Outage.noteSuccess(ctx, run, tonumber(r.since))
	end
	Locks.letGo(r, run.id)
	r.status, extra.aside, extra.leftBy = 'inProgress', aside, run.id
	extra.touched, extra.notBefore, extra.retrying, extra.solo, extra.failedAt, extra.reason = nil, nil, nil, nil, nil, nil
end

-- An editor test holds no other work back.
local function postpone(ctx, r, closing, actor, run)
	local notBefore, holdBack = closing.notBefore or ctx.now + closing.delayMs, not run.test and closing.holdBack
	Records.change(ctx, r, 'postponed', actor, holdBack and { reason = 'Its ' .. holdBack .. ' was held back for as long' })
	Locks.handBack(ctx, r, run)
	r.status, r.extra.notBefore, r.extra.retrying = 'new', notBefore, nil
	if holdBack then
		Pauses.begin(ctx, r.queue, holdBack == 'group' and r.extra.group, notBefore)
	end
end

-- Closes an open resource. `closing` is { as, reason, kind, result, notBefore, delayMs, holdBack }; see resources/close.ts.
function Closing.close(ctx, r, closing, actor, run)
	local as = closing.as
	if run.parkings then
		Closing.leaveOutParking(ctx, r, run)
	end
	if r.queue.state.reusable and as ~= 'postponed' then
		-- A worker's handler has ended. One that keeps failing must not spin.
		Records.change(ctx, r, 'givenBack', actor, closing.reason and { reason = closing.reason })
		Locks.handBack(ctx, r, run)
		r.status, r.extra.notBefore = 'new', closing.reason and ctx.now + REST_AFTER_FAILURE_MS or r.extra.notBefore
	elseif as == 'completed' then
		Attempts.finish(ctx, r, actor, run)
		if closing.result then
			Closing.storeResult(ctx, r, closing.result)
		end
	elseif as == 'failed' then
		Attempts.finish(ctx, r, actor, run, closing.reason, closing.kind or 'business')
	elseif as == 'postponed' then
		postpone(ctx, r, closing, actor, run)
	elseif as == 'givenBack' or run.test or (run.errorHandler and r.taker ~= run.id) then
		Records.change(ctx, r, 'givenBack', actor, { reason = closing.reason })
		Locks.touch(r, run.id)
		Locks.handBack(ctx, r, run)
		r.status = 'new'
	else
		Attempts.failBySystem(ctx, r, actor, run, closing.reason)
	end
end

return Closing
