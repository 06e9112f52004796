-- Does what has come due in a queue.
--@include lifecycle
--@include ready
--@include remove

local TIMER_PAGE = 250
local IDLE_VIEW_MS = 86400000
local SYSTEM = '["system","Queue"]'

local function fire(r)
	local x = r.x
	edit(r)
	if x.notBefore and x.notBefore <= now then
		x.notBefore, x.retrying = nil, nil
	end
	for _, kind in ipairs(LOCK_KINDS) do
		if x[kind] and x[kind].releaseAt and x[kind].releaseAt <= now then
			x[kind] = nil
		end
	end
	if x.expiresAt and x.expiresAt <= now and not isInHands(r) then
		finish(r, SYSTEM, nil, EXPIRED)
	end
end

-- Calls `act` on the records due by `time` in one index. Returns true if some may be left.
local function eachDue(queue, name, time, act)
	local ids = call('ZRANGEBYSCORE', queue.keys[name], '-inf', time, 'LIMIT', 0, isTired() and 1 or TIMER_PAGE)
	for _, r in ipairs(loadAll(queue, ids)) do
		if not isTired() then
			act(r)
		end
	end
	commit()
	return #ids == TIMER_PAGE or (#ids > 0 and isTired())
end

-- Enters what finished before the queue had a retention period into the index for it.
local function sweep(queue)
	local state = queue.state
	local places = { { key = queue.keys.completed }, { key = queue.keys.failed } }
	local ids, more = nextByRank(places, state.sweepAfter ~= '' and state.sweepAfter or nil, TIMER_PAGE * 2)
	for _, r in ipairs(loadAll(queue, ids)) do
		file(true, queue.keys.finished, r.since, r.id)
		state.sweepAfter = r.rank
	end
	flush(additions)
	effort = effort + #ids / 2
	state.sweepAfter = more and state.sweepAfter or nil
end

-- Returns whether there is more that changes what is ready, and whether there is more to remove.
local function tidyQueue(queue)
	local state, urgent, timerAt = queue.state, false, nil
	local timers = { 'retrying', 'deferred', 'expiring' }
	for _, name in ipairs(timers) do
		urgent = eachDue(queue, name, nowText, fire) or urgent
	end
	if state.sweepAfter and not isTired() then
		sweep(queue)
	end
	local chores = state.retentionMs and eachDue(queue, 'finished', now - state.retentionMs, remove) or state.sweepAfter ~= nil

	for name, view in pairs(state.views or {}) do
		if now - view.usedAt > IDLE_VIEW_MS then
			dropView(queue, name)
		end
	end
	for _, name in ipairs(timers) do
		timerAt = earlier(timerAt, firstScore(queue.keys[name]))
	end
	local oldest = state.retentionMs and firstScore(queue.keys.finished)
	state.timerAt = chores and now or earlier(timerAt, oldest and purgeTime(queue, oldest))
	saveQueue(queue)
	return urgent, chores
end
