-- Loads and saves resources, and keeps every index true to them. Call `edit` or `change` before
-- altering a record; the next commit indexes it wherever it then belongs. core/layout.ts has its fields.
local Indexes = require('core/modules/indexes')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Turns = require('core/modules/turns')
local Writes = require('core/modules/writes')

local Records = {}

local MAX_HISTORY = 50
local encode = Layout.pack
-- A record with many tags or a long history can be a thousand times the size of a plain one.
local CHUNK, RECORD_BYTES_PER_UNIT = 25, 2048

function Records.refillAttempts(r)
	r.left, r.epoch = r.queue.state.maxAttempts or '', r.queue.state.epoch
end

local function decode(queue, id, raw)
	local r = Layout.unpack(id, queue, raw)
	r.extra = r.extra == '' and {} or cjson.decode(r.extra)
	if r.epoch ~= queue.state.epoch and Record.isOpen(r) then
		Records.refillAttempts(r)
		r.raw = encode(r)
	end
	return r
end

-- In the order of `ids`, with false for one that does not exist.
local function loadRange(queue, ids, first, last)
	local found, known = {}, queue.records
	local raws = redis.call('HMGET', queue.keys.records, unpack(ids, first, last))
	for position = 1, last - first + 1 do
		local id = ids[first + position - 1]
		local r = known[id]
		if r == nil then
			r = raws[position] and decode(queue, id, raws[position])
			known[id] = r
		end
		found[position] = r
	end
	return found
end

function Records.load(queue, id)
	return queue.records[id] or loadRange(queue, { id }, 1, 1)[1]
end

-- Like `ipairs` over the records of `ids`, with false for one that does not exist. It gives the
-- first, and then stops when the budget is used up, so the caller must note how far it came.
function Records.each(ctx, queue, ids)
	local position, count, chunk = 0, #ids, nil
	return function()
		if position == count or (position > 0 and ctx.budget <= 0) then
			return nil
		end
		local offset = position % CHUNK
		position = position + 1
		if offset == 0 then
			chunk = loadRange(queue, ids, position, math.min(position + CHUNK - 1, count))
		end
		local r = chunk[offset + 1]
		if r then
			ctx.budget = ctx.budget - #r.raw / RECORD_BYTES_PER_UNIT
		end
		return position, r
	end
end

-- Has a new or changed record written at the next commit.
function Records.markDirty(ctx, r)
	local dirty = ctx.dirtyRecords
	r.dirty, dirty[#dirty + 1], ctx.writeRecords = true, r, Records.commit
end

function Records.edit(ctx, r)
	if r.dirty then
		return
	end
	if not r.queue.changed then
		Queues.change(ctx, r.queue)
	end
	Indexes.update(ctx, r, false)
	Records.markDirty(ctx, r)
	if r.extra.watched then
		r.extra.watched = nil
		ctx:publish(r.id)
	end
end

-- Most resources never pass version 3, and a look-up is quicker than parsing and formatting a number.
local EARLY_VERSIONS = { ['0'] = '1', ['1'] = '2', ['2'] = '3' }

-- An edit that goes into the history and raises the version.
function Records.change(ctx, r, event, actor, details)
	Records.edit(ctx, r)
	local version, history = EARLY_VERSIONS[r.version], r.history
	if not version and r.version + 1 > MAX_HISTORY then
		history = string.sub(history, (string.find(history, '\n', 2, true)))
	end
	r.version = version or string.format('%d', r.version + 1)
	r.history = history .. '\n' .. ctx.nowText .. ',"' .. event .. '",' .. actor .. (details and ',' .. cjson.encode(details) or '')
end

-- Asks for a wake-up on the resource's next change.
function Records.watch(r)
	if not r.extra.watched then
		r.extra.watched = true
		r.raw = encode(r)
		redis.call('HSET', r.queue.keys.records, r.id, r.raw)
	end
end

local function writeEdited(ctx)
	local dirty, additions, update, buffer = ctx.dirtyRecords, ctx.additions, Indexes.update, Writes.buffer
	for position = 1, #dirty do
		local r = dirty[position]
		dirty[position], r.dirty = nil, false
		if r.queue.records[r.id] then
			update(ctx, r, true)
			r.raw = encode(r)
			ctx.budget = ctx.budget - #r.raw / RECORD_BYTES_PER_UNIT
			buffer(additions, 'HSET', r.queue.keys.records, r.id, r.raw)
		end
	end
	Writes.flush(ctx.removals)
	Writes.flush(ctx.additions)
end

function Records.commit(ctx)
	if #ctx.dirtyRecords == 0 then
		return
	end
	writeEdited(ctx)
	if next(ctx.dirtyGroups) or next(ctx.dirtyReferences) then
		Turns.pass(ctx, Records)
		writeEdited(ctx)
		ctx.dirtyGroups, ctx.dirtyReferences = {}, {}
	end
end

return Records
