-- Ends a turn whose rows are committed: what has moved unchanged leaves Redis.
-- In: queue, turn, returned, deleted (as the turn began), and after a move: moved { ids, digests, more, purgeAt }.
local Key = require('encryption/modules/key')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Remove = require('resources/modules/remove')
local Schedule = require('archive/modules/schedule')
local Times = require('core/modules/times')
local Turn = require('archive/modules/turn')
local Writes = require('core/modules/writes')

local STAYED_MS, MS_PER_STAYED = 5000, 10

local function settle(queue, request)
	for _, id in ipairs(request.deleted) do
		redis.call('ZREM', queue.keys.shadowed, id)
	end
	for _, id in ipairs(request.returned) do
		if redis.call('HEXISTS', queue.keys.records, id) == 1 then
			redis.call('ZADD', queue.keys.shadowed, 'XX', '1', id)
		end
	end
end

-- The page is bounded already, and stopping early would have its rest written twice.
local function removeMoved(ctx, queue, moved)
	local archive, budget = queue.state.archive, ctx.budget
	ctx.budget = budget * 2
	for position, r in Records.each(ctx, queue, moved.ids) do
		if r and redis.sha1hex(r.raw) == moved.digests[position] then
			Remove.unlink(ctx, r)
			archive[r.status] = archive[r.status] + 1
			Writes.buffer(ctx.removals, 'ZREM', queue.keys.shadowed, r.id)
			if r.extra.shares and r.status == 'completed' then
				Writes.buffer(ctx.additions, 'ZADD', queue.keys.shared, '0', Record.sharedMember(r.reference, r.id))
			end
		end
	end
	ctx:commit()
	ctx.budget = ctx.budget - budget
end

local function reschedule(ctx, queue, moved)
	local state, at = queue.state, ctx.now
	if not moved.more and not state.sweepAfter and redis.call('ZCOUNT', queue.keys.shadowed, '0', '0') == 0 then
		local archive, passed = state.archive, state.archive.passed or 0
		local oldest = redis.call('ZRANGE', queue.keys.finished, passed, passed, 'WITHSCORES')[2]
		archive.passedUntil = archive.passedUntil or passed > 0 and ctx.now + STAYED_MS + passed * MS_PER_STAYED or nil
		at = Times.earlier(Times.earlier(oldest and oldest + Schedule.delayOf(queue), moved.purgeAt), archive.passedUntil)
	end
	state.archiveAt = nil
	Queues.save(ctx, queue)
	redis.call('ZREM', ctx.keys.archiveDue, Schedule.memberOf(queue))
	if at then
		Schedule.by(ctx, queue, at)
	end
end

return Turn.script(function(ctx, request, queue)
	settle(queue, request)
	if request.moved then
		Key.require(ctx)
		removeMoved(ctx, queue, request.moved)
		reschedule(ctx, queue, request.moved)
	end
end)
