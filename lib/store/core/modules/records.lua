-- Loads and saves resources, and keeps every index true to them. Call `edit` or `change` before
-- altering a record; the next commit indexes it wherever it then belongs. core/layout.ts has its fields.
local Edit = require('core/modules/edit')
local Events = require('events/modules/events')
local Indexes = require('core/modules/indexes')
local Key = require('encryption/modules/key')
local Layout = require('core/modules/layout')
local Load = require('core/modules/load')
local Turns = require('core/modules/turns')
local Writes = require('core/modules/writes')

local Records = {
	load = Load.one, loadAnywhere = Load.anywhere, each = Load.each, refillAttempts = Load.refillAttempts,
	edit = Edit.edit, change = Edit.change,
}

local encode = Layout.pack
local RECORD_BYTES_PER_UNIT = Load.RECORD_BYTES_PER_UNIT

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
		if r.queue.state.listeners then
			ctx.listenedQueues[r.queue] = true
		end
		if r.queue.records[r.id] then
			if r.extra.group or r.queue.state.rotates then
				Turns.prepare(r)
			end
			if ctx.keyChange then
				Key.noteWritten(ctx, r)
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
	while ctx.dirtyRecords[1] or next(ctx.dirtyGroups) or ctx.events[1] do
		writeEdited(ctx)
		if next(ctx.dirtyReferences) then
			Turns.passInReferences(ctx, Records)
			writeEdited(ctx)
			ctx.dirtyReferences = {}
		end
		if next(ctx.dirtyGroups) then
			Turns.passInGroups(ctx, Records, round)
		end
		if not ctx.dirtyRecords[1] and (ctx.events[1] or next(ctx.listenedQueues)) then
			Events.write(ctx)
		end
		round = round + 1
	end
end
Edit.commit = Records.commit

return Records
