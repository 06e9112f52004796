local Held = require('runs/modules/held')
local Limits = require('groups/modules/limits')
local Locks = require('resources/modules/locks')
local Outage = require('launch/modules/outage')
local Queues = require('queues/modules/queues')
local Rate = require('launch/modules/rate')
local Ready = require('resources/modules/ready')
local Records = require('core/modules/records')
local Rotation = require('groups/modules/rotation')
local Runs = require('runs/modules/runs')
local Whole = require('groups/modules/whole')

local Take = {}

local TRIAL_SAMPLE = 50

-- `burst` is the ID of the first of a group that is taken whole, which counts once toward the group's rate.
function Take.takeRecord(ctx, r, run, actor, auto, burst)
	local extra = r.extra
	local statusBefore = run.test and (extra.touched and extra.touched[run.id] or r.status)
	Records.change(ctx, r, 'taken', actor)
	-- A worker tells its takes of one resource apart by this time, so no two may share it.
	local since = r.since == '' and ctx.nowText or string.format('%d', math.max(ctx.now, r.since + 1))
	r.status, r.taker, r.since = 'inProgress', run.id, since
	if next(extra) then
		extra.touched, extra.tried, extra.progress, extra.blocked, extra.burst = nil, nil, nil, nil, burst
		extra.retriedBy = extra.retriedBy ~= run.id and extra.retriedBy or nil
		Locks.removeEntry(extra, 'revoked', run.id)
	end
	if extra.group and (burst or r.id) == r.id then
		Limits.noteStart(ctx, r)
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
	local ids, sample = isTrial and Ready.from(ctx, queue, filter, Outage.trialPosition(ctx, run), TRIAL_SAMPLE) or {}, {}
	for _, id in ipairs((Ready.first(ctx, queue, filter, TRIAL_SAMPLE))) do
		ids[#ids + 1] = id
	end
	for position, r in Records.each(ctx, queue, ids) do
		sample[position] = r
	end
	return Outage.bestTrial(ctx, sample, run)
end

-- Whether one from a failed run can be had. It must be the only one of its queue in the run's hands.
local function canTakeAlone(ctx, queue, run)
	return not hasTaken(ctx, run, queue, Held.somePage(ctx, run.id))
end

local function noteAlone(ctx, run, r)
	run.alone = run.alone or {}
	run.alone[r.queue.id] = r.id
	Runs.save(ctx, run)
end

-- The two ways of taking add to `taken`, and return whether asking again may find more, and 'alone'.

local function takeSingly(ctx, queue, run, actor, options, taken)
	local before, isLent = #taken, queue.state.reusable
	local ids, more = Ready.first(ctx, queue, options.filter, math.min(options.count - before, options.page or math.huge))
	for position, r in Records.each(ctx, queue, ids) do
		if position > 1 and (Rotation.isBehind(r) or Rotation.isBehind(taken[#taken])) then
			-- Those just taken have passed their groups' turns on, which may happen again as soon.
			Records.commit(ctx)
			options.page = 2 * position
			return ctx:isOverBudget() or takeSingly(ctx, queue, run, actor, options, taken)
		end
		local trial = not taken[1] and run.launch and not isLent and chooseTrial(ctx, queue, run, options.filter, r)
		r = trial or r
		local isSolo = r.extra.solo and not isLent
		if isSolo and taken[1] then
			return more or not options.auto
		elseif isSolo and not canTakeAlone(ctx, queue, run) then
			return nil, 'alone'
		end
		if r.extra.group then
			r.settlesGroup = Limits.isPlain(queue)
		end
		Take.takeRecord(ctx, r, run, actor, options.auto and 'batch')
		taken[#taken + 1] = r
		if isSolo then
			noteAlone(ctx, run, r)
		end
		if trial or isSolo then
			return nil
		end
	end
	return more or #taken - before < #ids or #ids == options.page
end

local function takeRestOfBurst(ctx, last, run, actor, options, taken)
	return Whole.eachAfter(ctx, last, options.filter, options.count - #taken, function(r)
		Take.takeRecord(ctx, r, run, actor, options.auto and 'single', last.extra.burst)
		taken[#taken + 1] = r
	end)
end

local function takeBurst(ctx, queue, run, actor, options, taken)
	local filter = options.filter
	local ids, more = Ready.first(ctx, queue, filter, 1)
	local r = ids[1] and Records.load(queue, ids[1])
	r = r and run.launch and chooseTrial(ctx, queue, run, filter, r) or r
	if not r then
		return more
	end
	local isSolo = r.extra.solo
	if isSolo and not canTakeAlone(ctx, queue, run) then
		return nil, 'alone'
	elseif filter.latestOnly then
		r = Whole.supersede(ctx, r, filter, run, actor)
		if not r then
			return true
		end
	end
	Take.takeRecord(ctx, r, run, actor, options.auto and 'single', not filter.latestOnly and r.extra.group and r.id or nil)
	taken[1] = r
	if isSolo then
		noteAlone(ctx, run, r)
	end
	return not filter.latestOnly and takeRestOfBurst(ctx, r, run, actor, options, taken)
end

-- Whether the run gets nothing whatever is ready, and if that is about the run, why.
local function isDenied(ctx, queue, run)
	if queue.state.reusable then
		-- A run that is stopping may need to borrow, to finish the work that it has.
		return Queues.isPaused(ctx, queue)
	-- In an outage a signal run makes way for the trials. Other runs have no successor.
	elseif run.stop or (run.failedInOutage and run.launch.mode == 'signal' and Outage.isSuspected(ctx, run)) then
		return true, 'stopping'
	elseif Queues.isPaused(ctx, queue) then
		return true
	elseif run.alone and run.alone[queue.id] then
		if hasTaken(ctx, run, queue, { run.alone[queue.id] }) then
			return true, 'alone'
		end
		Locks.removeEntry(run, 'alone', queue.id)
		Runs.save(ctx, run)
	end
end

-- Takes ready resources for the run, into the reply. `options` is { count, filter, auto, rate, after }.
-- `auto` marks a trigger's take, and `after` is the last so far of a group that one call could not take whole.
-- Returns the records, whether asking again may find more, and why the run gets none of what is
-- ready: 'stopping' or 'alone'.
function Take.takeReady(ctx, queue, run, actor, options)
	Runs.requireKey(ctx, run)
	local taken, last = {}, options.after and Records.load(queue, options.after)
	local rate, isWhole = not options.after and not queue.state.reusable and options.rate, options.filter and options.filter.gathers
	local room = rate and rate.count - Rate.used(ctx, rate) or options.count
	local more, denied, why
	if options.after then
		denied = not (last and last.taker == run.id)
	else
		denied, why = isDenied(ctx, queue, run)
	end
	if denied then
		return taken, nil, why
	elseif Queues.isBehind(queue) then
		return taken, true
	elseif last then
		more = takeRestOfBurst(ctx, last, run, actor, options, taken)
	elseif room < 1 then
		return taken
	elseif isWhole then
		more, why = takeBurst(ctx, queue, run, actor, options, taken)
	else
		options.count = math.min(options.count, room)
		more, why = takeSingly(ctx, queue, run, actor, options, taken)
	end
	if options.auto and #taken == 1 and run.taken == 0 and not more then
		taken[1].extra.auto = 'single'
	end
	Runs.tally(ctx, run, 'taken', queue.state.reusable and 0 or #taken)
	if rate then
		Rate.spend(ctx, rate, run, isWhole and math.min(#taken, 1) or #taken)
	end
	return taken, more or nil, why
end

return Take
