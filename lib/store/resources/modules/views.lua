-- A filter of several tags gets a view: an index of its own, built in pages on first use and kept up by
-- indexes.lua from then on. Every view slows every change to the queue, so their number is capped.
-- Takes from a queue that rotates and of whole groups use views too; see rotation.lua and bursts.lua.
local Bursts = require('groups/modules/bursts')
local Indexes = require('core/modules/indexes')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Records = require('core/modules/records')
local Rotation = require('groups/modules/rotation')
local Writes = require('core/modules/writes')

local Views = {}

-- Beside those of triggers.
local MAX_VIEWS = 32
local VIEW_PAGE = 400
local ABANDONED_MS = 5000
local NOTE_USE_MS = 60000

function Views.drop(ctx, queue, name)
	local views = queue.state.views
	views[name] = nil
	queue.state.views, queue.viewsByTags = next(views) and views or nil, nil
	redis.call('UNLINK', Keys.view(queue, name))
	Queues.save(ctx, queue)
end

local function viewOf(ctx, filter)
	return { all = filter.all, any = filter.any, none = filter.none, gathers = filter.gathers, building = true, usedAt = ctx.now }
end

local function add(ctx, queue, filter)
	local state, view = queue.state, viewOf(ctx, filter)
	state.views, queue.viewsByTags = state.views or {}, nil
	state.views[filter.view] = view
	Queues.save(ctx, queue)
	return view
end

local function isPinned(ctx, view)
	return view.pinnedAt and ctx.now - view.pinnedAt < 3 * NOTE_USE_MS
end

-- Keeps a trigger's view for as long as the trigger looks at it. False if too many others are kept.
function Views.pin(ctx, queue, filter)
	local views = queue.state.views or {}
	local view = views[filter.view]
	if not (view and isPinned(ctx, view)) then
		local pinned = 0
		for _, other in pairs(views) do
			pinned = pinned + (isPinned(ctx, other) and 1 or 0)
		end
		if pinned >= Layout.triggerFilters then
			return false
		end
	end
	view = view or add(ctx, queue, filter)
	if ctx.now - (view.pinnedAt or 0) > NOTE_USE_MS then
		view.pinnedAt = ctx.now
		Queues.save(ctx, queue)
	end
	return true
end

-- Evicts the least recently used view, but not while it is being built, or many filters at once
-- would evict each other for ever. False if there is no room.
local function makeRoom(ctx, queue)
	local views, count, stalest = queue.state.views or {}, 0, nil
	for name, view in pairs(views) do
		if not isPinned(ctx, view) then
			count = count + 1
			if not view.building or ctx.now - view.usedAt > ABANDONED_MS then
				stalest = stalest and views[stalest].usedAt <= view.usedAt and stalest or name
			end
		end
	end
	if count >= MAX_VIEWS and stalest then
		Views.drop(ctx, queue, stalest)
		return makeRoom(ctx, queue)
	end
	return count < MAX_VIEWS
end

local function open(ctx, queue, filter)
	local view = queue.state.views and queue.state.views[filter.view] or makeRoom(ctx, queue) and add(ctx, queue, filter)
	if view and (view.building or ctx.now - view.usedAt > NOTE_USE_MS) then
		view.usedAt = ctx.now
		Queues.save(ctx, queue)
	end
	return view
end

local function enter(ctx, r, key, view, writes)
	if not view.gathers then
		Writes.buffer(writes, 'ZADD', key, Rotation.scoreOf(r), r.id)
	elseif not r.extra.group then
		Writes.buffer(writes, 'ZADD', key, Rotation.dueScoreOf(r), r.id)
	else
		Bursts.place(ctx, Line.read(r.queue, r.extra.group), key, view)
	end
end

local function buildPage(ctx, queue, key, view)
	local tags, smallest = #view.any > 0 and view.any or { false }, math.huge
	for _, tag in ipairs(view.all) do
		local size = redis.call('ZCARD', Keys.place(queue, 'ready', tag))
		if size < smallest then
			tags, smallest = { tag }, size
		end
	end
	local sources, matching, done = {}, {}, 0
	for _, tag in ipairs(tags) do
		sources[#sources + 1] = { key = Keys.place(queue, 'ready', tag) }
		sources[#sources + 1] = { key = Keys.place(queue, 'resumed', tag) }
	end
	local ids, more = Ranked.next(sources, view.builtTo, VIEW_PAGE)
	for position, r in Records.each(ctx, queue, ids) do
		view.builtTo, done = r.rank, position
		if Indexes.matchesView(view, Indexes.setOf(r.extra.tags)) then
			enter(ctx, r, key, view, matching)
		end
	end
	Writes.flush(matching)
	ctx.budget, more = ctx.budget - #ids / 2 - #sources, more or done < #ids
	view.building, view.builtTo = more or nil, more and view.builtTo or nil
end

-- The highest score up to which the view is complete. Only one in the order of rank is so from its front.
local function completeTo(queue, view, isIncomplete, isKept)
	local isByRank = not view.gathers and not queue.state.rotates
	if isIncomplete and (isKept or isByRank) then
		return isByRank and view.builtTo or '-inf'
	end
	return view.gathers and '(0' or '+inf'
end

-- Builds a page more, and calls `read(key, highestScore)`. Returns its result, and whether there is
-- more to build. A filter with no room for a view is answered from a first page.
function Views.read(ctx, queue, filter, read)
	local kept, key = open(ctx, queue, filter), Keys.view(queue, filter.view)
	local view = kept or viewOf(ctx, filter)
	if view.building and not ctx:isOverBudget() then
		buildPage(ctx, queue, key, view)
	end
	local isIncomplete = view.building or (view.gathers and Bursts.promote(ctx, queue, key)) or nil
	local result = read(key, completeTo(queue, view, isIncomplete, kept))
	if not kept then
		redis.call('UNLINK', key)
	end
	return result, isIncomplete
end

return Views
