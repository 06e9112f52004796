--@include locks
--@include outage
--@include ready

-- Past this, a script leaves the rest of a take to the next call.
local MAX_TAKEN_BYTES = 16 * 1024 * 1024
-- Moving a resource in one tag's indexes takes about as long as sending this much.
local BYTES_PER_TAG = 3072
local MAX_HELD_SEARCHED = 250

local function takeRecord(r, run, actor, auto)
	local x = r.x
	local statusBefore = run.test and (x.touched and x.touched[run.id] or r.status)
	change(r, 'taken', actor)
	-- A worker tells its takes of one resource apart by this time, so no two may share it.
	local since = r.since == '' and nowText or string.format('%d', math.max(now, r.since + 1))
	r.status, r.taker, r.since = 'inProgress', run.id, since
	if next(x) then
		x.touched, x.tried, x.progress = nil, nil, nil
		x.retriedBy = x.retriedBy ~= run.id and x.retriedBy or nil
		removeEntry(x, 'revoked', run.id)
	end
	if statusBefore then
		x.touched = { [run.id] = statusBefore }
	end
	if auto then
		x.auto = auto
	end
	show(r, 'values')
end

local function hasTaken(run, queue, ids)
	for _, r in ipairs(loadAll(queue, ids)) do
		if r and r.taker == run.id then
			return true
		end
	end
	return false
end

-- The ready records to take, in order, and whether asking again may find more.
local function chooseReady(queue, run, filter, count)
	local candidates, more = readyRecords(queue, filter, count)
	local isTrial = candidates[1] and outage.isSuspected(run)
	if not isTrial and not (candidates[1] and outage.sparesLastAttempt(candidates[1], run)) then
		return candidates, more
	end
	local sample = isTrial and readyRecordsAt(queue, filter, outage.trialPosition(run), outage.SAMPLE) or {}
	for _, r in ipairs((readyRecords(queue, filter, outage.SAMPLE))) do
		sample[#sample + 1] = r
	end
	return { outage.bestTrial(sample, run) }
end

-- Takes ready resources for the run and shows them. `options` is { count, filter, auto }, where
-- `auto` marks a trigger's take. Returns the records, whether asking again may find more, and why
-- the run gets none of what is ready: 'stopping' or 'alone'.
local function takeReady(queue, run, actor, options)
	-- In an outage a signal run makes way for the trials. Other runs have no successor.
	if run.stop or (run.failedInOutage and run.launch.mode == 'signal' and outage.isSuspected(run)) then
		return {}, nil, 'stopping'
	elseif queue.state.paused then
		return {}
	elseif run.alone and run.alone[queue.id] then
		if hasTaken(run, queue, { run.alone[queue.id] }) then
			return {}, nil, 'alone'
		end
		removeEntry(run, 'alone', queue.id)
		saveRun(run)
	end

	local candidates, more = chooseReady(queue, run, options.filter, options.count)
	if candidates[1] and candidates[1].x.solo then
		if hasTaken(run, queue, call('SRANDMEMBER', heldKey(run.id), MAX_HELD_SEARCHED)) then
			return {}, nil, 'alone'
		end
		candidates, more, run.alone = { candidates[1] }, nil, run.alone or {}
		run.alone[queue.id] = candidates[1].id
		saveRun(run)
	end
	local taken, bytes = {}, 0
	for position = 1, #candidates do
		local r = candidates[position]
		if (position > 1 and r.x.solo) or bytes > MAX_TAKEN_BYTES then
			more = true
			break
		end
		taken[position], bytes = r, bytes + (r.x.size or 0) + (r.x.tags and #r.x.tags * BYTES_PER_TAG or 0)
	end

	local auto = options.auto and (#taken > 1 and 'batch' or 'single')
	for position = 1, #taken do
		takeRecord(taken[position], run, actor, auto)
	end
	tally(run, 'taken', #taken)
	return taken, more
end
