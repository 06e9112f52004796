--@include locks
--@include ready
--@include runs

-- Past this, a script leaves the rest of a take to the next call.
local MAX_TAKEN_BYTES = 16 * 1024 * 1024
-- Moving a resource in one tag's indexes takes about as long as sending this much.
local BYTES_PER_TAG = 3072

local function takeRecord(r, run, actor, auto)
	local x = r.x
	change(r, 'taken', actor)
	-- A worker tells its takes of one resource apart by this time, so no two may share it.
	local since = r.since == '' and nowText or string.format('%d', math.max(now, r.since + 1))
	r.status, r.taker, r.since = 'inProgress', run.id, since
	if next(x) then
		x.touched, x.progress = nil, nil
		x.retriedBy = x.retriedBy ~= run.id and x.retriedBy or nil
		forgetRun(x, 'revoked', run.id)
	end
	if auto then
		x.auto = auto
	end
	show(r, 'values')
end

-- Takes ready resources for the run and shows them. `options` is { count, filter, auto }, where
-- `auto` marks a trigger's take. Returns the records, and whether asking again may find more.
local function takeReady(queue, run, actor, options)
	if queue.state.paused or run.stop then
		return {}
	end
	local candidates, more = readyRecords(queue, options.filter, options.count)
	local taken, bytes = {}, 0
	for position = 1, #candidates do
		local r = candidates[position]
		-- What is left of a failed batch goes one to a run.
		local alone = options.auto and position > 1 and (r.x.solo or taken[1].x.solo)
		if alone or bytes > MAX_TAKEN_BYTES then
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
