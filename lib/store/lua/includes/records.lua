-- Loads and saves resources, and keeps every index true to them. Call `edit` or `change` before
-- altering a record; the next commit files it wherever it then belongs.
--
-- A record is stored as these texts, each ended by \0. lib/store/codec.ts reads the same.
--   status, rank (arrival - priority * 9e9), version, attempt
--   left       attempts left, '' if unlimited. It counts only while `epoch` is the queue's, which
--   epoch      is how a change of max attempts reaches a million resources at once.
--   taker      the run that has taken it, and so holds both locks
--   since      when it was taken or finished
--   reference, origin (JSON: time and author)
--   x          the rare fields as JSON, '' if there are none
--   history    one line for each event
--
-- The rare fields:
--   read, write      { owner, actor, run, releaseAt }: a lock other than the taker's own
--   freed            the lock that the taker has given up
--   auto             'single' or 'batch': taken by a trigger, so completed when the run succeeds
--   solo             it was one of several in a run that failed, so it is taken alone
--   failedAt         the time of its first system failure; see outage.lua
--   tried            the editor test that has given it back; it is not ready until that test ends
--   handOffs         { run, made }: who has handed off from it and what, so that a repeated one is not made twice
--   touched          run ID -> the status before that run read or modified it
--   revoked          run ID -> { by, at }: a person took it from that run
--   retriedBy        the run that last failed it with a retry
--   notBefore, retrying, dueBy, expiresAt, group, blocked (not its turn)
--   tags, parent, files, progress, reason, size (of a large value), watched (someone waits on it)
--@include queues
--@include stage

local RANKS_PER_PRIORITY = 9e9
local MAX_HISTORY = 50
local MAX_EFFORT = 400
local BYTES_PER_EFFORT = 16384

-- `effort` is how much this call has done. Loops that could go on for long stop when it is tired.
-- `stirredGroups` holds, for each queue, the groups whose turn may have to pass.
local effort, edited, stirredGroups
eachCall(function()
	effort, edited, stirredGroups = 0, {}, {}
end)

local function isTired()
	return effort >= MAX_EFFORT
end

local function isOpen(r)
	return r.status == 'new' or r.status == 'inProgress'
end

-- The run whose end lifts this lock.
local function runOfLock(lock)
	return lock and lock.run and not lock.releaseAt and lock.owner
end

local function isInHands(r)
	return r.taker ~= '' or runOfLock(r.x.read) or runOfLock(r.x.write)
end

local function arrivalOf(r)
	return tonumber(string.match(r.id, '%d+$'))
end

local function encode(r)
	return r.status .. '\0' .. r.rank .. '\0' .. r.version .. '\0' .. r.attempt .. '\0' .. r.left .. '\0' .. r.epoch
		.. '\0' .. r.taker .. '\0' .. r.since .. '\0' .. r.reference .. '\0' .. r.origin
		.. '\0' .. (next(r.x) and cjson.encode(r.x) or '') .. '\0' .. r.history .. '\0'
end

local function refillAttempts(r)
	r.left, r.epoch = r.queue.state.maxAttempts or '', r.queue.state.epoch
end

local function decode(queue, id, raw)
	local status, rank, version, attempt, left, epoch, taker, since, reference, origin, extra, history =
		struct.unpack('ssssssssssss', raw)
	local r = {
		id = id, queue = queue, raw = raw, dirty = false,
		status = status, rank = rank, version = version, attempt = attempt, left = left, epoch = epoch,
		taker = taker, since = since, reference = reference, origin = origin, history = history,
		x = extra == '' and {} or cjson.decode(extra),
	}
	if epoch ~= queue.state.epoch and isOpen(r) then
		refillAttempts(r)
		r.raw = encode(r)
	end
	return r
end

-- In the order of `ids`, with false for one that does not exist.
local function loadAll(queue, ids)
	local found, known = {}, queue.records
	local raws = #ids > 0 and call('HMGET', queue.keys.records, unpack(ids))
	for position = 1, #ids do
		local id = ids[position]
		local r = known[id]
		if r == nil then
			r = raws[position] and decode(queue, id, raws[position])
			known[id] = r
		end
		found[position] = r
	end
	return found
end

local function load(queue, id)
	return queue.records[id] or loadAll(queue, { id })[1]
end

--@include indexes

local function edit(r)
	if r.dirty then
		return
	end
	if not r.queue.changed then
		changeQueue(r.queue)
	end
	index(r, false)
	r.dirty = true
	edited[#edited + 1] = r
	if r.x.watched then
		r.x.watched = nil
		publish(r.id)
	end
end

-- Most resources get no further, and looking up is quicker than reading and writing a number.
local EARLY_VERSIONS = { ['0'] = '1', ['1'] = '2', ['2'] = '3' }

-- An edit that goes into the history and raises the version.
local function change(r, event, actor, details)
	edit(r)
	local version, history = EARLY_VERSIONS[r.version], r.history
	if not version and r.version + 1 > MAX_HISTORY then
		history = string.sub(history, (string.find(history, '\n', 2, true)))
	end
	r.version = version or string.format('%d', r.version + 1)
	r.history = history .. '\n' .. nowText .. ',"' .. event .. '",' .. actor .. (details and ',' .. cjson.encode(details) or '')
end

-- Asks for a wake-up on the resource's next change.
local function watch(r)
	if not r.x.watched then
		r.x.watched = true
		r.raw = encode(r)
		call('HSET', r.queue.keys.records, r.id, r.raw)
	end
end

-- Like `show`, and counts what the value will cost to send.
local function showWith(r, parts)
	effort = effort + (parts and r.x.size or 0) / BYTES_PER_EFFORT
	show(r, parts)
end

local function writeEdited()
	for position = 1, #edited do
		local r = edited[position]
		edited[position], r.dirty = nil, false
		if r.queue.records[r.id] then
			index(r, true)
			r.raw = encode(r)
			stage(additions, 'HSET', r.queue.keys.records, r.id, r.raw)
		end
	end
	flush(removals)
	flush(additions)
end

-- A group's turn goes to its oldest open resource, but is never taken out of a run's hands.
local function passTurn(queue, group)
	local first = call('ZRANGEBYLEX', queue.keys.groups, '[' .. group .. '\0', '(' .. group .. '\1', 'LIMIT', '0', '1')[1]
	if not first then
		return call('HDEL', queue.keys.turns, group)
	end
	local oldest = load(queue, string.format('%s-%d', queue.id, string.sub(first, -10)))
	if not oldest.x.blocked then
		return
	end
	local currentId = call('HGET', queue.keys.turns, group)
	local current = currentId and load(queue, currentId)
	if current and isOpen(current) and not current.x.blocked then
		if isInHands(current) then
			return
		end
		edit(current)
		current.x.blocked = true
	end
	edit(oldest)
	oldest.x.blocked = nil
	call('HSET', queue.keys.turns, group, oldest.id)
end

local function commitRecords()
	if #edited == 0 then
		return
	end
	writeEdited()
	if next(stirredGroups) then
		local stirred = stirredGroups
		stirredGroups = {}
		for queue, groups in pairs(stirred) do
			for group in pairs(groups) do
				passTurn(queue, group)
			end
		end
		writeEdited()
		stirredGroups = {}
	end
end
writers[#writers + 1] = commitRecords
