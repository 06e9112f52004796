local Edit = require('core/modules/edit')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Raise = require('events/modules/raise')
local Writes = require('core/modules/writes')

local Add = {}

Add.LARGE_VALUE = 4096

function Add.rankOf(arrival, priority)
	return string.format('%d', arrival - priority * Layout.ranksPerPriority)
end

function Add.noteSize(ctx, r, bytes)
	r.extra.size = bytes > Add.LARGE_VALUE and bytes or nil
	ctx.budget = ctx.budget - bytes / ctx.BYTES_PER_UNIT
end

-- What the IDs of this call end in. Arrivals are counted again after a restore or lost writes, and
-- nothing in Redis can know that, so only something random keeps an ID from being given twice.
function Add.mark(ctx)
	ctx.mark = ctx.mark or '-' .. string.upper(string.sub(redis.sha1hex(ctx.args[1] .. ctx.args[2] .. ctx.nowText .. ctx.micros), 1, 8))
	return ctx.mark
end

function Add.storePayloads(ctx, r, value, files)
	Writes.buffer(ctx.additions, 'HSET', r.queue.keys.values, r.id, value)
	if #value > Add.LARGE_VALUE then
		Add.noteSize(ctx, r, #value)
	end
	if files then
		Writes.buffer(ctx.additions, 'HSET', r.queue.keys.files, r.id, files)
		ctx.budget = ctx.budget - #files / ctx.BYTES_PER_UNIT
	end
end

-- The caller has made sure that the reference is free, and claims it.
function Add.record(ctx, queue, origin, priority, reference, extra, value, files)
	if not queue.changed then
		Queues.change(ctx, queue)
	end
	local state, queueKeys = queue.state, queue.keys
	state.arrivals = state.arrivals + 1
	local arrival = string.format('%d', state.arrivals)
	local id = queue.id .. '-' .. arrival .. (ctx.mark or Add.mark(ctx))
	if extra.group then
		extra.blocked = true
	end
	local r = {
		id = id, queue = queue, raw = '', dirty = false,
		status = 'new', rank = priority and Add.rankOf(state.arrivals, priority) or arrival, version = '0', attempt = '1',
		left = state.maxAttempts or '', epoch = state.epoch,
		taker = '', since = '', reference = reference or '', origin = origin, history = '', extra = extra,
	}
	queue.records[id] = r
	Edit.markDirty(ctx, r)

	if state.overdueAfter then
		Raise.ifLate(ctx, r)
	end
	Add.storePayloads(ctx, r, value, files)
	if reference then
		Writes.buffer(ctx.additions, 'ZADD', queueKeys.byReference, '0', reference .. '\0' .. id)
	end
	return r
end

-- For a record just added from an export. What was finished elsewhere is no work of this queue's,
-- so it stays out of the totals that the charts show.
function Add.restoreState(ctx, r, state, result, valueBytes)
	local isOpen = Layout.isOpen[state.status]
	r.status, r.attempt = state.status, string.format('%d', state.attempt)
	if state.left and r.left ~= '' then
		r.left = string.format('%d', math.max(isOpen and 1 or 0, math.min(state.left, r.left)))
	end
	if not isOpen then
		r.since, r.extra.blocked = ctx.nowText, nil
		r.queue.state.cameFinished = (r.queue.state.cameFinished or 0) + 1
	end
	if result then
		Writes.buffer(ctx.additions, 'HSET', r.queue.keys.results, r.id, result)
		Add.noteSize(ctx, r, valueBytes + #result)
	end
end

function Add.originOf(ctx, actor)
	return '[' .. ctx.nowText .. ',' .. actor .. ']'
end

return Add
