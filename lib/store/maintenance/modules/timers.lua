-- Does what has come due in a queue: large hand-offs, groups, pauses, delays, dated locks, expiry and retention.
local Attempts = require('resources/modules/attempts')
local EventTimers = require('events/modules/timers')
local GroupTimers = require('groups/modules/timers')
local Inbox = require('resources/modules/inbox')
local Indexes = require('core/modules/indexes')
local Layout = require('core/modules/layout')
local Locks = require('resources/modules/locks')
local Pauses = require('groups/modules/pauses')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Records = require('core/modules/records')
local Remove = require('resources/modules/remove')
local Times = require('core/modules/times')
local Views = require('resources/modules/views')
local Writes = require('core/modules/writes')

local Timers = {}

local TIMER_PAGE = 250
local IDLE_VIEW_MS = 86400000

local function fire(ctx, r)
	local extra = r.extra
	Records.edit(ctx, r)
	if extra.notBefore and extra.notBefore <= ctx.now then
		extra.notBefore, extra.retrying = nil, nil
	end
	for _, kind in ipairs(Locks.KINDS) do
		if extra[kind] and extra[kind].releaseAt and extra[kind].releaseAt <= ctx.now then
			extra[kind] = nil
		end
	end
	Attempts.expireIfDue(ctx, r, Layout.system)
end

-- Calls `act` on the records due by `time` in one index. Returns true if some may be left.
local function eachDue(ctx, queue, name, time, act)
	local ids, done = redis.call('ZRANGEBYSCORE', queue.keys[name], '-inf', time, 'LIMIT', 0, TIMER_PAGE), 0
	if not ctx:isOverBudget() then
		for position, r in Records.each(ctx, queue, ids) do
			done = position
			act(ctx, r)
		end
		ctx:commit()
	end
	return done == TIMER_PAGE or done < #ids
end

-- Enters what finished before the queue had a retention period or an archive into the index for those.
local function sweep(ctx, queue)
	local state = queue.state
	local places = { { key = queue.keys.completed }, { key = queue.keys.failed } }
	local ids, more = Ranked.next(places, state.sweepAfter ~= '' and state.sweepAfter or nil, TIMER_PAGE * 2)
	local done = 0
	for position, r in Records.each(ctx, queue, ids) do
		Indexes.setIndex(ctx, true, queue.keys.finished, r.since, r.id)
		state.sweepAfter, done = r.rank, position
	end
	Writes.flush(ctx.additions)
	ctx.budget = ctx.budget - #ids / 2
	state.sweepAfter = (more or done < #ids) and state.sweepAfter or nil
end

-- Returns whether there is more that changes what is ready, and whether there is more to remove.
function Timers.processDue(ctx, queue)
	local state, urgent = queue.state, false
	if state.inbox and Inbox.unpack(ctx, queue) then
		return true
	end
	if GroupTimers.processDue(ctx, queue) then
		Queues.save(ctx, queue)
		return true
	end
	if state.pausedUntil and state.pausedUntil <= ctx.now then
		Pauses.finish(ctx, queue)
	end
	for _, name in ipairs(Layout.timers) do
		urgent = eachDue(ctx, queue, name, ctx.nowText, fire) or urgent
	end
	if state.sweepAfter and not ctx:isOverBudget() then
		sweep(ctx, queue)
	end
	local chores = state.retentionMs and eachDue(ctx, queue, 'finished', ctx.now - state.retentionMs, Remove.remove) or state.sweepAfter ~= nil
	chores = GroupTimers.forgetStarts(ctx, queue) or chores

	for name, view in pairs(state.views or {}) do
		if ctx.now - view.usedAt > IDLE_VIEW_MS then
			Views.drop(ctx, queue, name)
		end
	end
	local timerAt = Times.earlier(state.pausedUntil, state.listeners and EventTimers.processDue(ctx, queue))
	for _, names in ipairs({ Layout.timers, Layout.groupTimers }) do
		for _, name in ipairs(names) do
			timerAt = Times.earlier(timerAt, Times.firstScore(queue.keys[name]))
		end
	end
	local oldest = state.retentionMs and Times.firstScore(queue.keys.finished)
	state.timerAt = (chores or state.inbox) and ctx.now or Times.earlier(timerAt, oldest and Indexes.purgeTime(queue, oldest))
	Queues.save(ctx, queue)
	return urgent or Queues.isBehind(queue), chores or (timerAt and timerAt <= ctx.now)
end

return Timers
