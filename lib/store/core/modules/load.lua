-- Loads records, each once in a call. What a commit itself needs uses this, and all else records.lua.
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')

local Load = {}

-- A record with many tags or a long history can be a thousand times the size of a plain one.
local CHUNK, RECORD_BYTES_PER_UNIT = 25, 2048
Load.RECORD_BYTES_PER_UNIT = RECORD_BYTES_PER_UNIT

function Load.refillAttempts(r)
	r.left, r.epoch = r.queue.state.maxAttempts or '', r.queue.state.epoch
end

local function decode(queue, id, raw)
	local r = Layout.unpack(id, queue, raw)
	r.extra = r.extra == '' and {} or cjson.decode(r.extra)
	if r.epoch ~= queue.state.epoch and Record.isOpen(r) then
		Load.refillAttempts(r)
		r.raw = Layout.pack(r)
	end
	return r
end

Load.decode = decode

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

function Load.one(queue, id)
	return queue.records[id] or loadRange(queue, { id }, 1, 1)[1]
end

-- The record of any queue, if there is one.
function Load.anywhere(ctx, id)
	local queue = Queues.open(ctx, Record.queueIdOf(id))
	return queue and Load.one(queue, id)
end

-- Like `ipairs` over the records of `ids`, with false for one that does not exist. It gives the
-- first, and then stops when the budget is used up, so the caller must note how far it came.
function Load.each(ctx, queue, ids)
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

return Load
