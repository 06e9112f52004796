-- Part of records.lua: the one statement of which indexes a record belongs to.
--
--                 ready      not ready
--   new           ready      waiting
--   inProgress    resumed    active

local function file(present, key, score, member)
	if present then
		stage(additions, 'ZADD', key, score, member)
	else
		stage(removals, 'ZREM', key, member)
	end
end

local function fileHeld(present, runId, id)
	stage(present and additions or removals, present and 'SADD' or 'SREM', heldKey(runId), id)
end

local function fileTimer(present, queue, name, at, id)
	file(present, queue.keys[name], at, id)
	if present and (not queue.state.timerAt or at < queue.state.timerAt) then
		queue.state.timerAt, queue.gained = at, true
	end
end

local function matchesView(view, tags)
	local has = {}
	for _, tag in ipairs(tags or {}) do
		has[tag] = true
	end
	local function countHad(wanted)
		local count = 0
		for _, tag in ipairs(wanted) do
			count = count + (has[tag] and 1 or 0)
		end
		return count
	end
	return countHad(view.all) == #view.all and countHad(view.none) == 0 and (#view.any == 0 or countHad(view.any) > 0)
end

-- Rounded up, so that a busy queue removes old resources once a second and not at every call.
local function purgeTime(queue, finishedAt)
	return math.ceil((finishedAt + queue.state.retentionMs) / 1000) * 1000
end

local function indexRareFields(r, present, place)
	local queue, x, id = r.queue, r.x, r.id
	if x.tags then
		queue.state.tagged = true
		effort = effort + #x.tags / 4
		for _, tag in ipairs(x.tags) do
			file(present, placeKey(queue, place, tag), r.rank, id)
		end
	end
	if not isOpen(r) then
		return
	end

	local liftsAt = x.notBefore
	for _, lock in pairs({ x.read, x.write }) do
		liftsAt = earlier(liftsAt, lock.releaseAt)
		if runOfLock(lock) then
			fileHeld(present, lock.owner, id)
		end
	end
	for runId in pairs(x.touched or {}) do
		fileHeld(present, runId, id)
	end
	if x.tried then
		fileHeld(present, x.tried, id)
	end
	-- A run that held it alone may now take others.
	if x.solo and r.taker ~= '' and not present then
		queue.gained = true
	end
	if liftsAt then
		fileTimer(present, queue, x.retrying and 'retrying' or 'deferred', liftsAt, id)
	end
	if x.expiresAt and not isInHands(r) then
		fileTimer(present, queue, 'expiring', x.expiresAt, id)
	end
	if x.dueBy then
		file(present, queue.keys.due, x.dueBy, id)
	end
	if x.group then
		effort = effort + 1
		file(present, queue.keys.groups, '0', x.group .. '\0' .. string.format('%010d', arrivalOf(r)))
		stirredGroups[queue] = stirredGroups[queue] or {}
		stirredGroups[queue][x.group] = true
	end
end

-- Enters the record into its indexes, or takes it out of them.
local function index(r, present)
	local queue, x, place = r.queue, r.x, r.status
	local state, rare = queue.state, next(x)
	effort = effort + 0.5

	if place == 'completed' or place == 'failed' then
		if state.retentionMs then
			file(present, queue.keys.finished, r.since, r.id)
			state.timerAt = earlier(state.timerAt, purgeTime(queue, r.since))
		end
	elseif r.taker ~= '' or (rare and (x.read or x.write or x.notBefore or x.blocked or x.tried)) then
		place = place == 'new' and 'waiting' or 'active'
		if r.taker ~= '' then
			fileHeld(present, r.taker, r.id)
		end
		if r.taker ~= '' or isInHands(r) then
			state.held = state.held + (present and 1 or -1)
		end
	else
		place = place == 'new' and 'ready' or 'resumed'
		queue.gained = queue.gained or present
		if state.views then
			for name, view in pairs(state.views) do
				if matchesView(view, x.tags) then
					file(present, viewKey(queue, name), r.rank, r.id)
				end
			end
		end
	end

	file(present, queue.keys[place], r.rank, r.id)
	if rare then
		indexRareFields(r, present, place)
	end
end
