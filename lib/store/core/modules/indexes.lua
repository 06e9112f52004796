-- The one statement of which indexes a record belongs to. `present` is whether to add or remove it.
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Record = require('core/modules/record')
local Rotation = require('groups/modules/rotation')
local Schedule = require('archive/modules/schedule')
local Times = require('core/modules/times')
local buffer = require('core/modules/writes').buffer

local IS_OPEN, PLACES = Layout.isOpen, Layout.places

local function setIndex(ctx, present, key, score, member)
	if present then
		buffer(ctx.additions, 'ZADD', key, score, member)
	else
		buffer(ctx.removals, 'ZREM', key, member)
	end
end

local Indexes = { setIndex = setIndex }

local function setHeld(ctx, present, runId, id)
	buffer(present and ctx.additions or ctx.removals, present and 'SADD' or 'SREM', Keys.held(ctx, runId), id)
end

local function setTimer(ctx, present, queue, name, at, id)
	setIndex(ctx, present, queue.keys[name], at, id)
	if present then
		Times.wakeBy(queue, at)
	end
end

function Indexes.setOf(tags)
	local has = {}
	for _, tag in ipairs(tags or {}) do
		has[tag] = true
	end
	return has
end

local function hasAny(has, wanted, present)
	for position = 1, #wanted do
		if has[wanted[position]] == present then
			return true
		end
	end
	return false
end

-- `has` is from `setOf`.
function Indexes.matchesView(view, has)
	return not hasAny(has, view.all, nil) and not hasAny(has, view.none, true) and (#view.any == 0 or hasAny(has, view.any, true))
end

-- The resources of one call mostly have the same tags, so the answers are kept in `queue.viewsByTags`.
local function viewsFor(ctx, queue, tags)
	local signature, known = tags and table.concat(tags, '\0') or '', queue.viewsByTags or {}
	if not known[signature] then
		local matching, has = {}, Indexes.setOf(tags)
		for name, view in pairs(queue.state.views) do
			matching[#matching + 1] = Indexes.matchesView(view, has) and { key = Keys.view(queue, name), gathers = view.gathers } or nil
			ctx.budget = ctx.budget - (#view.all + #view.any + #view.none) / 250
		end
		known[signature], queue.viewsByTags = matching, known
	end
	return known[signature]
end

-- A view that gathers has a group in place of its resources; see groups/modules/bursts.lua.
local function updateViews(ctx, r, present)
	local views, score = viewsFor(ctx, r.queue, r.extra.tags), Rotation.scoreOf(r)
	ctx.budget = ctx.budget - #views / 8
	for position = 1, #views do
		local view = views[position]
		if not view.gathers then
			setIndex(ctx, present, view.key, score, r.id)
		elseif not r.extra.group then
			setIndex(ctx, present, view.key, Rotation.dueScoreOf(r), r.id)
		end
	end
end

function Indexes.purgeTime(queue, finishedAt)
	return Times.wholeSecond(finishedAt + queue.state.retentionMs)
end

local function updateFinished(ctx, r, present)
	local queue, state = r.queue, r.queue.state
	setIndex(ctx, present, queue.keys.finished, r.since, r.id)
	if state.retentionMs then
		state.timerAt = Times.earlier(state.timerAt, Indexes.purgeTime(queue, r.since))
	end
	if state.archive and present then
		Schedule.by(ctx, queue, r.since + Schedule.delayOf(queue))
	end
end

-- For each queue a list, which is also a set. The order decides who draws a ticket first.
local function noteDirty(dirty, queue, name)
	local names = dirty[queue] or {}
	if not names[name] then
		dirty[queue], names[name], names[#names + 1] = names, true, name
	end
end
Indexes.noteDirty = noteDirty

local function updateForExtra(ctx, r, present, place)
	local queue, extra, id = r.queue, r.extra, r.id
	if extra.tags then
		queue.state.tagged = true
		ctx.budget = ctx.budget - #extra.tags / 4
		for _, tag in ipairs(extra.tags) do
			setIndex(ctx, present, Keys.place(queue, place, tag), r.rank, id)
		end
	end
	if extra.member then
		queue.state.tagged = true
		setIndex(ctx, present, Keys.place(queue, place, Layout.childTag .. extra.parent .. ' ' .. extra.member), r.rank, id)
	end
	if extra.aside == 'review' then
		queue.state.tagged = true
		setIndex(ctx, present, Keys.place(queue, place, Layout.reviewTag), r.rank, id)
	end
	local failedTag = place == 'failed' and (extra.endedWith and Layout.failedWithTag .. extra.supersededBy or extra.wasLatest and Layout.latestTag .. extra.group)
	if failedTag then
		queue.state.tagged = true
		setIndex(ctx, present, Keys.place(queue, place, failedTag), r.rank, id)
	end
	if extra.shares and r.status ~= 'failed' then
		ctx.budget = ctx.budget - 1
		setIndex(ctx, present, queue.keys.shared, '0', Record.sharedMember(r.reference, id, Record.isOpen(r)))
		noteDirty(ctx.dirtyReferences, queue, r.reference)
	end
	if not Record.isOpen(r) then
		return
	end

	local liftsAt = extra.notBefore
	for _, lock in pairs({ extra.read, extra.write }) do
		liftsAt = Times.earlier(liftsAt, lock.releaseAt)
		if Record.runOfLock(lock) then
			setHeld(ctx, present, lock.owner, id)
		end
	end
	for runId in pairs(extra.touched or {}) do
		setHeld(ctx, present, runId, id)
	end
	if extra.tried then
		setHeld(ctx, present, extra.tried, id)
	end
	-- A run that held it alone may now take others.
	if extra.solo and r.taker ~= '' and not present then
		queue.gained = true
	end
	if liftsAt then
		setTimer(ctx, present, queue, extra.retrying and 'retrying' or 'deferred', liftsAt, id)
	end
	if Record.canExpire(r) then
		setTimer(ctx, present, queue, 'expiring', extra.expiresAt, id)
	end
	if extra.dueBy then
		setIndex(ctx, present, queue.keys.due, extra.dueBy, id)
	end
	if extra.group then
		ctx.budget = ctx.budget - 1
		setIndex(ctx, present, queue.keys.groups, '0', Line.memberOf(r))
		if not r.settlesGroup then
			noteDirty(ctx.dirtyGroups, queue, extra.group)
		end
		if present then
			r.settlesGroup = nil
		else
			Line.noteEdit(r)
		end
	end
end

-- Enters the record into its indexes, or takes it out of them.
function Indexes.update(ctx, r, present)
	local queue, extra, place = r.queue, r.extra, r.status
	local state, rare = queue.state, next(extra)
	ctx.budget = ctx.budget - 0.5

	if IS_OPEN[place] then
		queue.backlogGain = queue.backlogGain + (present and 1 or -1)
	end
	if not IS_OPEN[place] then
		if state.retentionMs or state.archive then
			updateFinished(ctx, r, present)
		end
	elseif r.taker ~= '' or (rare and (extra.blocked or not Record.isFree(r))) then
		place = PLACES[place][2]
		if r.taker ~= '' then
			setHeld(ctx, present, r.taker, r.id)
		end
		if r.taker ~= '' or Record.isInHands(r) then
			state.held = state.held + (present and 1 or -1)
		end
	else
		place = PLACES[place][1]
		queue.gained = queue.gained or present
		if tonumber(r.rank) < Layout.highPriorityRank then
			setIndex(ctx, present, queue.keys.prioritized, string.match(r.id, '-(%d+)'), r.id)
		end
		if state.views then
			updateViews(ctx, r, present)
		end
	end

	setIndex(ctx, present, queue.keys[place], r.rank, r.id)
	if rare then
		updateForExtra(ctx, r, present, place)
	end
end

return Indexes
