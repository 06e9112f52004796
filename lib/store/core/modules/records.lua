-- Loads and saves resources, and keeps every index true to them. Call `edit` or `change` before
-- altering a record; the next commit indexes it wherever it then belongs. core/layout.ts has its fields.
local Indexes = require('core/modules/indexes')
local Layout = require('core/modules/layout')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')
local Turns = require('core/modules/turns')
local Writes = require('core/modules/writes')

local Records = { load = Load.one, each = Load.each, refillAttempts = Load.refillAttempts }

local MAX_HISTORY = 50
local encode = Layout.pack
local RECORD_BYTES_PER_UNIT = Load.RECORD_BYTES_PER_UNIT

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
			if r.extra.group or r.queue.state.rotates then
				Turns.prepare(r)
			end
			update(ctx, r, true)
			r.raw = encode(r)
			ctx.budget = ctx.budget - #r.raw / RECORD_BYTES_PER_UNIT
			buffer(additions, 'HSET', r.queue.keys.records, r.id, r.raw)
		end
	end
	Writes.flush(ctx.removals)
	Writes.flush(ctx.additions)
end

-- Has a group settled at the next commit, although none of its records has changed.
function Records.markGroup(ctx, queue, group)
	Indexes.noteDirty(ctx.dirtyGroups, queue, group)
	ctx.writeRecords = Records.commit
end

function Records.commit(ctx)
	local round = 1
	while ctx.dirtyRecords[1] or next(ctx.dirtyGroups) do
		writeEdited(ctx)
		if next(ctx.dirtyReferences) then
			Turns.passInReferences(ctx, Records)
			writeEdited(ctx)
			ctx.dirtyReferences = {}
		end
		if next(ctx.dirtyGroups) then
			Turns.passInGroups(ctx, Records, round)
		end
		round = round + 1
	end
end

return Records
