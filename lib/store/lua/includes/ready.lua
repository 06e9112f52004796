-- Finds ready resources, at a cost that does not depend on what else is in the queue. A filter is
-- nil, { tag }, or { view, all, any, none }. A filter of several tags gets a view: an index of its
-- own, built in pages on first use and kept up by indexes.lua from then on.
--@include records
--@include ranked

local MAX_VIEWS = 32
local VIEW_PAGE = 400
local ABANDONED_VIEW_MS = 5000

local function dropView(queue, name)
	local views = queue.state.views
	views[name] = nil
	queue.state.views = next(views) and views or nil
	call('UNLINK', viewKey(queue, name))
	saveQueue(queue)
end

-- Nil if there is no room. A view that someone is building keeps its place, or too many filters at
-- once would push each other out for ever.
local function openView(queue, filter)
	local state = queue.state
	local view = state.views and state.views[filter.view]
	if not view then
		local count, stalest = 0, nil
		for name, other in pairs(state.views or {}) do
			count = count + 1
			if not other.building or now - other.usedAt > ABANDONED_VIEW_MS then
				stalest = stalest and state.views[stalest].usedAt <= other.usedAt and stalest or name
			end
		end
		if count >= MAX_VIEWS then
			if not stalest then
				return nil
			end
			dropView(queue, stalest)
		end
		view = { all = filter.all, any = filter.any, none = filter.none, building = true, usedAt = 0 }
		state.views = state.views or {}
		state.views[filter.view] = view
	end
	if view.building or now - view.usedAt > 60000 then
		view.usedAt = now
		saveQueue(queue)
	end
	return view
end

local function buildViewPage(queue, name, view)
	local tags, smallest = #view.any > 0 and view.any or { false }, math.huge
	for _, tag in ipairs(view.all) do
		local size = call('ZCARD', placeKey(queue, 'ready', tag))
		if size < smallest then
			tags, smallest = { tag }, size
		end
	end
	local sources, matching = {}, {}
	for _, tag in ipairs(tags) do
		sources[#sources + 1] = { key = placeKey(queue, 'ready', tag) }
		sources[#sources + 1] = { key = placeKey(queue, 'resumed', tag) }
	end
	local ids, more = nextByRank(sources, view.builtTo, VIEW_PAGE)
	for _, r in ipairs(loadAll(queue, ids)) do
		view.builtTo = r.rank
		if matchesView(view, r.x.tags) then
			stage(matching, 'ZADD', viewKey(queue, name), r.rank, r.id)
		end
	end
	flush(matching)
	effort = effort + #ids / 2
	view.building, view.builtTo = more or nil, more and view.builtTo or nil
end

-- Builds a page more, and runs a command on the ranks that are complete. Returns its reply, and
-- whether there is more to build. A filter with no room for a view is answered from a first page.
local function readView(queue, filter, command, ...)
	local kept, key, effortBefore = openView(queue, filter), viewKey(queue, filter.view), effort
	local view = kept or { all = filter.all, any = filter.any, none = filter.none, building = true }
	if view.building and not (isTired() and view.builtTo) then
		buildViewPage(queue, filter.view, view)
	end
	local reply = call(command, key, '-inf', view.builtTo or '+inf', ...)
	if not kept then
		call('UNLINK', key)
		-- The views that it is waiting for must still get on.
		effort = effortBefore
	end
	return reply, view.building
end

-- The first `count` ready records. The second result is true when asking again may find more.
local function readyRecords(queue, filter, count)
	if filter and filter.view then
		local ids, building = readView(queue, filter, 'ZRANGEBYSCORE', 'LIMIT', 0, count)
		return loadAll(queue, ids), building
	end
	local tag, last = filter and filter.tag, string.format('%d', count - 1)
	local fresh, resumed = placeKey(queue, 'ready', tag), placeKey(queue, 'resumed', tag)
	if call('EXISTS', resumed) == 0 then
		return loadAll(queue, call('ZRANGE', fresh, '0', last))
	end
	return loadAll(queue, (nextByRank({ { key = fresh }, { key = resumed } }, nil, count)))
end

-- Up to `count` ready records, from `position` (0 is the front, 1 the back) toward the front.
local function readyRecordsAt(queue, filter, position, count)
	local key = filter and filter.view and viewKey(queue, filter.view) or placeKey(queue, 'ready', filter and filter.tag)
	local skipped = math.floor(call('ZCARD', key) * (1 - position))
	return loadAll(queue, call('ZRANGE', key, skipped, skipped + count - 1, 'REV'))
end

-- How many are ready. The second result is true when asking again may find more.
local function countReady(queue, filter)
	if filter and filter.view then
		return readView(queue, filter, 'ZCOUNT')
	end
	local tag = filter and filter.tag
	return call('ZCARD', placeKey(queue, 'ready', tag)) + call('ZCARD', placeKey(queue, 'resumed', tag))
end

-- How many resources wait for a time, and the first of those times.
local function findDelayed(queue)
	local retrying, deferred = queue.keys.retrying, queue.keys.deferred
	return call('ZCARD', retrying) + call('ZCARD', deferred), earlier(firstScore(retrying), firstScore(deferred))
end

-- When something could become ready with no wake-up: a timer, or the end of a lease.
local function nextRecheck(queue)
	return earlier(queue.state.timerAt, queue.state.held > 0 and firstScore(keys.leases) or nil)
end
