local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Ready = require('resources/modules/ready')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

local Take = {}

-- Past this, a script leaves the rest of a take to the next call.
local MAX_TAKEN_BYTES = 16 * 1024 * 1024
-- Moving a resource in one tag's indexes takes about as long as sending this much.
local BYTES_PER_TAG = 3072
local MAX_HELD_SEARCHED = 250
local TRIAL_SAMPLE = 50

function Take.takeRecord(ctx, r, run, actor, auto)
	local extra = r.extra
	local statusBefore = run.test and (extra.touched and extra.touched[run.id] or r.status)
	Records.change(ctx, r, 'taken', actor)
	-- A worker tells its takes of one resource apart by this time, so no two may share it.
	local since = r.since == '' and ctx.nowText or string.format('%d', math.max(ctx.now, r.since + 1))
	r.status, r.taker, r.since = 'inProgress', run.id, since
	if next(extra) then
		extra.touched, extra.tried, extra.progress = nil, nil, nil
		extra.retriedBy = extra.retriedBy ~= run.id and extra.retriedBy or nil
		Locks.removeEntry(extra, 'revoked', run.id)
	end
	if statusBefore then
		extra.touched = { [run.id] = statusBefore }
	end
	if auto then
		extra.auto = auto
	end
	ctx:addToReply(r, 'values')
end

local function hasTaken(run, queue, ids)
	for _, r in ipairs(Records.loadAll(queue, ids)) do
		if r and r.taker == run.id then
			return true
		end
	end
	return false
end

-- The ready records to take, in order, and whether asking again may find more.
local function chooseReady(ctx, queue, run, filter, count)
	local candidates, more = Ready.first(ctx, queue, filter, count)
	local isTrial = candidates[1] and Outage.isSuspected(ctx, run)
	if not isTrial and not (candidates[1] and Outage.sparesLastAttempt(ctx, candidates[1], run)) then
		return candidates, more
	end
	local sample = isTrial and Ready.from(queue, filter, Outage.trialPosition(ctx, run), TRIAL_SAMPLE) or {}
	for _, r in ipairs((Ready.first(ctx, queue, filter, TRIAL_SAMPLE))) do
		sample[#sample + 1] = r
	end
	return { Outage.bestTrial(ctx, sample, run) }
end

-- Takes ready resources for the run, into the reply. `options` is { count, filter, auto }, where
-- `auto` marks a trigger's take. Returns the records, whether asking again may find more, and why
-- the run gets none of what is ready: 'stopping' or 'alone'.
function Take.takeReady(ctx, queue, run, actor, options)
	-- In an outage a signal run makes way for the trials. Other runs have no successor.
	if run.stop or (run.failedInOutage and run.launch.mode == 'signal' and Outage.isSuspected(ctx, run)) then
		return {}, nil, 'stopping'
	elseif queue.state.paused then
		return {}
	elseif run.alone and run.alone[queue.id] then
		if hasTaken(run, queue, { run.alone[queue.id] }) then
			return {}, nil, 'alone'
		end
		Locks.removeEntry(run, 'alone', queue.id)
		Runs.save(ctx, run)
	end

	local candidates, more = chooseReady(ctx, queue, run, options.filter, options.count)
	if candidates[1] and candidates[1].extra.solo then
		if hasTaken(run, queue, redis.call('SRANDMEMBER', ctx:heldKey(run.id), MAX_HELD_SEARCHED)) then
			return {}, nil, 'alone'
		end
		candidates, more, run.alone = { candidates[1] }, nil, run.alone or {}
		run.alone[queue.id] = candidates[1].id
		Runs.save(ctx, run)
	end
	local taken, bytes = {}, 0
	for position = 1, #candidates do
		local r = candidates[position]
		if (position > 1 and r.extra.solo) or bytes > MAX_TAKEN_BYTES then
			more = true
			break
		end
		taken[position], bytes = r, bytes + (r.extra.size or 0) + (r.extra.tags and #r.extra.tags * BYTES_PER_TAG or 0)
	end

	local auto = options.auto and (#taken > 1 and 'batch' or 'single')
	for position = 1, #taken do
		Take.takeRecord(ctx, taken[position], run, actor, auto)
	end
	Runs.tally(ctx, run, 'taken', #taken)
	return taken, more
end

return Take
