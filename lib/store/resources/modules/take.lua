local Held = require('runs/modules/held')
local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Ready = require('resources/modules/ready')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

local Take = {}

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

local function hasTaken(ctx, run, queue, ids)
	for _, r in Records.each(ctx, queue, ids) do
		if r and r.taker == run.id then
			return true
		end
	end
	return false
end

-- In an outage, or when the first is on its last attempt, the one to try in its place.
local function chooseTrial(ctx, queue, run, filter, first)
	local isTrial = Outage.isSuspected(ctx, run)
	if not isTrial and not Outage.sparesLastAttempt(ctx, first, run) then
		return nil
	end
	local ids, sample = isTrial and Ready.from(queue, filter, Outage.trialPosition(ctx, run), TRIAL_SAMPLE) or {}, {}
	for _, id in ipairs((Ready.first(ctx, queue, filter, TRIAL_SAMPLE))) do
		ids[#ids + 1] = id
	end
	for position, r in Records.each(ctx, queue, ids) do
		sample[position] = r
	end
	return Outage.bestTrial(ctx, sample, run)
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
		if hasTaken(ctx, run, queue, { run.alone[queue.id] }) then
			return {}, nil, 'alone'
		end
		Locks.removeEntry(run, 'alone', queue.id)
		Runs.save(ctx, run)
	end

	local ids, more = Ready.first(ctx, queue, options.filter, options.count)
	local taken = {}
	for position, r in Records.each(ctx, queue, ids) do
		local trial = position == 1 and run.launch and chooseTrial(ctx, queue, run, options.filter, r)
		r = trial or r
		local isSolo = r.extra.solo
		if isSolo and position > 1 then
			ids = options.auto and taken or ids
			break
		elseif isSolo and hasTaken(ctx, run, queue, Held.somePage(ctx, run.id)) then
			return {}, nil, 'alone'
		end
		Take.takeRecord(ctx, r, run, actor, options.auto and 'batch')
		taken[position] = r
		if isSolo then
			run.alone = run.alone or {}
			run.alone[queue.id] = r.id
			Runs.save(ctx, run)
		end
		if trial or isSolo then
			ids, more = taken, nil
			break
		end
	end
	more = more or #taken < #ids or nil
	if options.auto and #taken == 1 and run.taken == 0 and not more then
		taken[1].extra.auto = 'single'
	end
	Runs.tally(ctx, run, 'taken', #taken)
	return taken, more
end

return Take
