-- A view that `gathers` ({ quietMs, longestWaitMs, size }) has the groups that could be handed out whole,
-- as `group \0`, and by ID the ready resources that have no group. A group is scored with the time at
-- which it is due, and from then on with its place in the order of takes, which is below zero.
local Indexes = require('core/modules/indexes')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Rotation = require('groups/modules/rotation')

local STAGES = Layout.groupStages
local DUE_PAGE, PLACED_PER_CALL = 100, 1000
local NONE = {}

local Bursts = {}

-- The resource with which a burst would begin. There is none while a run has some of the group, or
-- some that a run had are still on their way back, because they must come together.
local function findFirst(line)
	local firstId, waitingId = line:first(STAGES.ready), line:first(STAGES.waiting)
	if not firstId or line:first(STAGES.held) or Record.isOlder(waitingId, firstId) then
		return nil
	end
	local waiting = waitingId and Load.one(line.queue, waitingId)
	return not (waiting and waiting.extra.burst and waiting.extra.notBefore) and Load.one(line.queue, firstId)
end

local function newestOf(line)
	local id = line:last(STAGES.queued) or line:last(STAGES.ready)
	return id and Load.one(line.queue, id)
end

-- What every view needs to know of a group that could be handed out, or false.
local function describe(ctx, line)
	local first = findFirst(line)
	ctx.budget = ctx.budget - 2
	if not first then
		return false
	end
	local supersededId, newest = line:first(STAGES.superseded), newestOf(line)
	return {
		tags = Indexes.setOf(first.extra.tags),
		dueScore = Rotation.dueScoreOf(first),
		size = line:count(STAGES.superseded) + line:count(STAGES.ready) + line:count(STAGES.queued),
		oldestAt = Record.createdAt(supersededId and Load.one(line.queue, supersededId) or first),
		newestAt = newest.extra.arrivedAt or Record.createdAt(newest),
	}
end

local function place(ctx, line, burst, key, view)
	if not burst or not Indexes.matchesView(view, burst.tags) then
		return redis.call('ZREM', key, line.group .. '\0')
	end
	local gathers = view.gathers
	local at = burst.size >= gathers.size and 0 or math.min(burst.newestAt + gathers.quietMs, burst.oldestAt + gathers.longestWaitMs)
	-- Whoever waits looks again at the earlier time anyway.
	if redis.call('ZADD', key, at <= ctx.now and burst.dueScore or string.format('%d', at), line.group .. '\0') == 1 or at <= ctx.now then
		line.queue.gained = true
		Queues.save(ctx, line.queue)
	end
end

-- Puts the group where it belongs in one view.
function Bursts.place(ctx, line, key, view)
	place(ctx, line, describe(ctx, line), key, view)
end

-- The same for every view. False if this call has done too much of that, and its budget is used up.
function Bursts.update(ctx, line)
	local placed, burst = ctx.burstsPlaced or 0, nil
	for name, view in pairs(line.queue.state.views or NONE) do
		if view.gathers then
			if placed >= PLACED_PER_CALL then
				return false
			elseif burst == nil then
				burst = describe(ctx, line)
			end
			place(ctx, line, burst, Keys.view(line.queue, name), view)
			local cost = 1 + (#view.all + #view.any + #view.none) / 25
			ctx.burstsPlaced, ctx.budget = (ctx.burstsPlaced or 0) + cost, ctx.budget - cost / 2
		end
	end
	return true
end

-- The ID of the first resource behind a view's member.
function Bursts.firstIdOf(queue, member)
	local group = string.match(member, '^(%Z*)%z')
	return group and Line.read(queue, group):first(STAGES.ready) or member
end

-- Moves the groups whose time has come into the order of takes. Returns true if there may be more.
function Bursts.promote(ctx, queue, key)
	local members = redis.call('ZRANGEBYSCORE', key, 0, ctx.nowText, 'LIMIT', 0, DUE_PAGE)
	for _, member in ipairs(members) do
		if ctx:isOverBudget() then
			return true
		end
		local first = Load.one(queue, Bursts.firstIdOf(queue, member))
		redis.call('ZADD', key, Rotation.dueScoreOf(first), member)
		ctx.budget = ctx.budget - 1 - #first.raw / Load.RECORD_BYTES_PER_UNIT
	end
	return #members == DUE_PAGE
end

-- How many groups are not due yet, and when the first will be.
function Bursts.findGathering(queue, filter)
	if not (filter and filter.gathers) then
		return 0
	end
	local key = Keys.view(queue, filter.view)
	return redis.call('ZCOUNT', key, 0, '+inf'), tonumber(redis.call('ZRANGEBYSCORE', key, 0, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2])
end

-- The IDs of up to `count` that can follow the record with no gap in the group's order.
function Bursts.following(r, count)
	local line = Line.read(r.queue, r.extra.group)
	local ids, gapId = line:after(STAGES.ready, r, count), line:after(STAGES.waiting, r, 1)[1]
	for _, id in ipairs(line:after(STAGES.queued, r, count - #ids)) do
		ids[#ids + 1] = id
	end
	while ids[1] and Record.isOlder(gapId, ids[#ids]) do
		ids[#ids] = nil
	end
	return ids
end

-- The record on which a Replace notes that the group is not quiet.
function Bursts.newestIn(queue, group)
	return newestOf(Line.read(queue, group))
end

return Bursts
