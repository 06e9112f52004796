-- The copies that a queue's failed queue gets. Failing only notes one as owed, because failing must
-- be quick and must work on a full Redis, while a copy can be large. copy-failed.lua makes it.
local Add = require('resources/modules/add')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Copies = {}

function Copies.owe(ctx, r, actor)
	local target = r.queue.state.failedQueue and Queues.find(ctx, r.queue.state.failedQueue)
	if not target then
		return
	end
	r.extra.copyTo = { queue = target.id, actor = actor }
	redis.call('RPUSH', ctx.keys.copies, r.id)
	if not ctx.owesCopies then
		ctx.owesCopies = true
		redis.call('HSET', ctx.keys.catalog, 'copies', '1')
	end
end

-- Makes the copy of this resource, if one is still owed.
function Copies.make(ctx, r)
	local extra, from, owed = r.extra, r.queue.keys, r.extra.copyTo
	if not owed then
		return
	end
	Records.edit(ctx, r)
	extra.copyTo = nil
	local target = Queues.open(ctx, owed.queue)
	if not target then
		return
	end
	-- A copy must never be dropped as a duplicate, so it gives up a reference that is in use.
	local free = r.reference ~= '' and redis.call('HEXISTS', target.keys.references, r.reference) == 0
	local copy = Add.record(ctx,
		target,
		Add.originOf(ctx, owed.actor),
		Record.priorityOf(r),
		free and r.reference or nil,
		{ tags = extra.tags, group = extra.group, files = extra.files, parent = r.id, reason = extra.reason },
		redis.call('HGET', from.values, r.id),
		extra.files and redis.call('HGET', from.files, r.id)
	)
	if free then
		redis.call('HSET', target.keys.references, r.reference, copy.id)
	end
	ctx:commit()
end

return Copies
