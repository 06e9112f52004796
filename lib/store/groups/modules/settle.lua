-- Brings a group into line with its limits: of its resources that are free, as many of the oldest are
-- ready as it has room for, and the rest are `blocked`. Each call makes one kind of change, which marks
-- the group to be settled again, until there is nothing left to change.
local Bursts = require('groups/modules/bursts')
local Finish = require('core/modules/finish')
local Layout = require('core/modules/layout')
local Limits = require('groups/modules/limits')
local Line = require('groups/modules/line')
local Load = require('core/modules/load')
local Record = require('core/modules/record')
local Rotation = require('groups/modules/rotation')

local STAGES = Layout.groupStages
local UNITS_PER_CHANGE = 4

local function block(ctx, Records, r)
	Records.edit(ctx, r)
	r.extra.blocked = true
end

-- The group keeps its place in the rotation until it is served, whichever resource stands there for it.
local function lead(ctx, Records, r)
	Records.edit(ctx, r)
	local legacy = Line.legacyOf(r.queue, r.extra.group)
	r.extra.leads, r.extra.ticket = true, legacy and legacy.ticket
end

local function unblock(ctx, Records, r, isFirst, firstReadyId)
	local queue = r.queue
	r.settlesGroup = not firstReadyId and Limits.isPlain(queue)
	Records.edit(ctx, r)
	r.extra.blocked, r.mayBeReady = nil, true
	if isFirst and Record.isOlder(r.id, firstReadyId) then
		local former = firstReadyId and Records.load(queue, firstReadyId)
		if former and former.extra.leads then
			Records.edit(ctx, former)
			former.extra.leads = nil
		end
		if Rotation.isFair(queue) then
			lead(ctx, Records, r)
		end
	end
end

local function nameLatest(ctx, Records, r, _, latestId)
	Records.edit(ctx, r)
	r.extra.supersededBy = latestId
end

local function endWith(ctx, _, r, _, latest)
	local reason = latest.status == 'failed' and 'It was superseded by ' .. latest.id .. ', which failed' or nil
	Finish.byQueue(ctx, r, reason, latest.extra.failure, 'It was superseded by ' .. latest.id)
	r.extra.supersededBy, r.extra.endedWith = latest.id, true
end

-- The latest has been handed out, so its work may have been done, and older data must not follow it.
local function failWithout(ctx, _, r, _, latestId)
	local fate = Load.one(r.queue, latestId) and 'has left its group' or 'was deleted'
	Finish.byQueue(ctx, r, 'It was superseded by ' .. latestId .. ', which ' .. fate, 'business')
	r.extra.supersededBy = latestId
end

-- Each `find` returns the IDs to change, the change and what else that takes, or nothing.

-- Each superseded resource names a newer one, and the newest of them the latest, with which all end.
local function findSuperseded(line, most)
	local newestId = line:last(STAGES.superseded)
	if not newestId then
		return nil
	end
	local latestId, legacy = Load.one(line.queue, newestId).extra.supersededBy, Line.legacyOf(line.queue, line.group)
	if legacy and legacy.latestId and Record.isOlder(latestId, legacy.latestId) then
		return { newestId }, nameLatest, legacy.latestId
	end
	local latest = Load.one(line.queue, latestId)
	if not latest or latest.extra.group ~= line.group then
		return line:oldest(STAGES.superseded, most), failWithout, latestId
	end
	return not Record.isOpen(latest) and line:oldest(STAGES.superseded, most), endWith, latest
end

local function findUnbalanced(line, most, room)
	local ready, firstId, queuedId = line:count(STAGES.ready), line:first(STAGES.ready), line:first(STAGES.queued)
	if ready > room then
		return line:newest(STAGES.ready, math.min(ready - room, most)), block
	elseif queuedId and (ready < room or (ready > 0 and Record.isOlder(queuedId, line:last(STAGES.ready)))) then
		-- With no room for an older one that has come back, the next round blocks the newest.
		return line:oldest(STAGES.queued, math.max(1, math.min(room - ready, most))), unblock, firstId
	elseif firstId and Rotation.isFair(line.queue) then
		return not Load.one(line.queue, firstId).extra.leads and { firstId }, lead
	end
end

return function(ctx, Records, queue, group, round)
	local line, most = Line.read(queue, group), math.max(1, math.floor(ctx.budget / UNITS_PER_CHANGE))
	local nextId, opensAt = line:first(STAGES.ready) or line:first(STAGES.queued), nil
	local ids, change, argument = findSuperseded(line, most)
	if not ids and nextId then
		local room, _, time = Limits.room(ctx, line, nextId)
		opensAt, ids, change, argument = time, findUnbalanced(line, most, room)
	end

	if not ids and queue.legacies then
		queue.legacies[group] = nil
	end
	if not ids and Bursts.update(ctx, line) then
		Limits.wakeAt(ctx, line, line:first(STAGES.queued) and opensAt)
	elseif not ids or (round > 1 and ctx:isOverBudget()) then
		-- Nothing is taken from the queue until timers.lua has done the rest.
		queue.state.unsettled = true
		Limits.wakeAt(ctx, line, 0)
	else
		for position, r in Records.each(ctx, queue, ids) do
			change(ctx, Records, r, position == 1, argument)
		end
	end
end
