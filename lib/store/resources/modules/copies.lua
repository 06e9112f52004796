-- The copies of a resource that other queues get: a failed one's, and a parent's follow-up. Finishing only
-- notes a copy as owed, because it must be quick and must work on a full Redis, while a copy can be
-- large. copy-failed.lua makes it.
local Add = require('resources/modules/add')
local Edit = require('core/modules/edit')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')

local Copies = {}

local function noteOwed(ctx, r)
	redis.call('RPUSH', ctx.keys.copies, r.id)
	if not ctx.owesCopies then
		ctx.owesCopies = true
		redis.call('HSET', ctx.keys.catalog, 'copies', '1')
	end
end

local function copy(ctx, r, queueId, actor, joined)
	local extra, from, target = r.extra, r.queue.keys, Queues.open(ctx, queueId)
	-- It has been deleted, or made reusable, since the copy was noted as owed.
	if not target or target.state.reusable then
		return
	end
	-- A copy must never be dropped as a duplicate, so it gives up a reference that is in use.
	local free = r.reference ~= '' and redis.call('HEXISTS', target.keys.references, r.reference) == 0
	-- A follow-up's retry would overwrite its parent's reason, so it has only the counts.
	local made = Add.record(ctx,
		target,
		Add.originOf(ctx, actor),
		Record.priorityOf(r),
		free and r.reference or nil,
		{ tags = extra.tags, group = extra.group, files = extra.files, parent = r.id, reason = not joined and extra.reason or nil, joined = joined },
		redis.call('HGET', from.values, r.id),
		extra.files and redis.call('HGET', from.files, r.id)
	)
	if free then
		redis.call('HSET', target.keys.references, r.reference, made.id)
	end
end

function Copies.owe(ctx, r, actor)
	local target = r.queue.state.failedQueue and Queues.find(ctx, r.queue.state.failedQueue)
	if target then
		r.extra.copyTo = { queue = target.id, actor = actor }
		noteOwed(ctx, r)
	end
end

-- A small follow-up is made at once.
function Copies.followUp(ctx, r, target, joined)
	if r.extra.size or r.extra.files then
		r.extra.followUpTo = { queue = target.id, joined = joined }
		noteOwed(ctx, r)
	else
		copy(ctx, r, target.id, Layout.system, joined)
	end
end

-- Makes the copies of this resource that are still owed. Returns whether there were any.
function Copies.make(ctx, r)
	local owed, followUp = r.extra.copyTo, r.extra.followUpTo
	if not owed and not followUp then
		return false
	end
	Edit.edit(ctx, r)
	r.extra.copyTo, r.extra.followUpTo = nil, nil
	if owed then
		copy(ctx, r, owed.queue, owed.actor)
	end
	if followUp then
		copy(ctx, r, followUp.queue, Layout.system, followUp.joined)
	end
	return true
end

return Copies
