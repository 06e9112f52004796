-- Finds ready resources, at a cost that does not depend on what else is in the queue. A filter is
-- nil, { tag }, or { view, all, any, none }. A filter of several tags gets a view: an index of its
-- own, built in pages on first use and kept up by indexes.lua from then on.
local Indexes = require('core/modules/indexes')
local Keys = require('core/modules/keys')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Records = require('core/modules/records')
local Times = require('core/modules/times')
local Writes = require('core/modules/writes')

local Ready = {}

local MAX_VIEWS = 32
local VIEW_PAGE = 400
local ABANDONED_VIEW_MS = 5000

function Ready.dropView(ctx, queue, name)
	local views = queue.state.views
	views[name] = nil
	queue.state.views = next(views) and views or nil
	redis.call('UNLINK', Keys.view(queue, name))
	Queues.save(ctx, queue)
end

-- Nil if the queue has all the views that it may keep. The least recently used is evicted, but not
-- while it is being built, or many filters at once would evict each other for ever.
local function openView(ctx, queue, filter)
	local state = queue.state
	local view = state.views and state.views[filter.view]
	if not view then
		local count, stalest = 0, nil
		for name, other in pairs(state.views or {}) do
			count = count + 1
			if not other.building or ctx.now - other.usedAt > ABANDONED_VIEW_MS then
				stalest = stalest and state.views[stalest].usedAt <= other.usedAt and stalest or name
			end
		end
		if count >= MAX_VIEWS then
			if not stalest then
				return nil
			end
			Ready.dropView(ctx, queue, stalest)
		end
		view = { all = filter.all, any = filter.any, none = filter.none, building = true, usedAt = 0 }
		state.views = state.views or {}
		state.views[filter.view] = view
	end
	if view.building or ctx.now - view.usedAt > 60000 then
		view.usedAt = ctx.now
		Queues.save(ctx, queue)
	end
	return view
end

local function buildViewPage(ctx, queue, name, view)
	local tags, smallest = #view.any > 0 and view.any or { false }, math.huge
	for _, tag in ipairs(view.all) do
		local size = redis.call('ZCARD', Keys.place(queue, 'ready', tag))
		if size < smallest then
			tags, smallest = { tag }, size
		end
	end
	local sources, matching = {}, {}
	for _, tag in ipairs(tags) do
		sources[#sources + 1] = { key = Keys.place(queue, 'ready', tag) }
		sources[#sources + 1] = { key = Keys.place(queue, 'resumed', tag) }
	end
	local ids, more = Ranked.next(sources, view.builtTo, VIEW_PAGE)
	for _, r in ipairs(Records.loadAll(queue, ids)) do
		view.builtTo = r.rank
		if Indexes.matchesView(view, r.extra.tags) then
			Writes.buffer(matching, 'ZADD', Keys.view(queue, name), r.rank, r.id)
		end
	end
	Writes.flush(matching)
	ctx.budget = ctx.budget - #ids / 2
	view.building, view.builtTo = more or nil, more and view.builtTo or nil
end

-- Builds a page more, and runs a command on the ranks that are complete. Returns its reply, and
-- whether there is more to build. A filter with no room for a view is answered from a first page.
local function readView(ctx, queue, filter, command, ...)
	local kept, key, budgetBefore = openView(ctx, queue, filter), Keys.view(queue, filter.view), ctx.budget
	local view = kept or { all = filter.all, any = filter.any, none = filter.none, building = true }
	if view.building and not (ctx:isOverBudget() and view.builtTo) then
		buildViewPage(ctx, queue, filter.view, view)
	end
	local reply = redis.call(command, key, '-inf', view.builtTo or '+inf', ...)
	if not kept then
		redis.call('UNLINK', key)
		-- This page is thrown away. Charging for it would starve the views that are being built.
		ctx.budget = budgetBefore
	end
	return reply, view.building
end

-- The first `count` ready records. The second result is true when asking again may find more.
function Ready.first(ctx, queue, filter, count)
	if filter and filter.view then
		local ids, building = readView(ctx, queue, filter, 'ZRANGEBYSCORE', 'LIMIT', 0, count)
		return Records.loadAll(queue, ids), building
	end
	local tag, last = filter and filter.tag, string.format('%d', count - 1)
	local fresh, resumed = Keys.place(queue, 'ready', tag), Keys.place(queue, 'resumed', tag)
	if redis.call('EXISTS', resumed) == 0 then
		return Records.loadAll(queue, redis.call('ZRANGE', fresh, '0', last))
	end
	return Records.loadAll(queue, (Ranked.next({ { key = fresh }, { key = resumed } }, nil, count)))
end

-- Up to `count` ready records, from `position` (0 is the front, 1 the back) toward the front.
function Ready.from(queue, filter, position, count)
	local key = filter and filter.view and Keys.view(queue, filter.view) or Keys.place(queue, 'ready', filter and filter.tag)
	local skipped = math.floor(redis.call('ZCARD', key) * (1 - position))
	return Records.loadAll(queue, redis.call('ZRANGE', key, skipped, skipped + count - 1, 'REV'))
end

-- How many are ready. The second result is true when asking again may find more.
function Ready.count(ctx, queue, filter)
	if filter and filter.view then
		return readView(ctx, queue, filter, 'ZCOUNT')
	end
	local tag = filter and filter.tag
	return redis.call('ZCARD', Keys.place(queue, 'ready', tag)) + redis.call('ZCARD', Keys.place(queue, 'resumed', tag))
end

-- How many resources wait for a time, and the first of those times.
function Ready.findDelayed(queue)
	local retrying, deferred = queue.keys.retrying, queue.keys.deferred
	return redis.call('ZCARD', retrying) + redis.call('ZCARD', deferred), Times.earlier(Times.firstScore(retrying), Times.firstScore(deferred))
end

-- When something could become ready with no wake-up: a timer, or the end of a lease.
function Ready.nextRecheck(ctx, queue)
	return Times.earlier(queue.state.timerAt, queue.state.held > 0 and Times.firstScore(ctx.keys.leases) or nil)
end

return Ready
