-- Lists more of what a change of key must rewrite, and replies with a page of that, all of one queue.
-- Out: { digests, isBusy, left }, or nothing if no change is under way. Refuses: lacksKey.
local Key = require('encryption/modules/key')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

local LISTED, PAGE, HELD_MS = 200, 250, 1000

-- From the newest queue down, and in each by rank.
local function list(ctx)
	local number, after = unpack(redis.call('HMGET', ctx.keys.rewrite, 'queue', 'after'))
	local queue, places = Queues.open(ctx, 'Q' .. number), {}
	for position, place in ipairs(queue and Layout.allPlaces or {}) do
		places[position] = { key = queue.keys[place] }
	end
	local ids, more = Ranked.next(places, after, LISTED)
	for _, id in ipairs(ids) do
		redis.call('ZADD', ctx.keys.unrewritten, '0', id)
	end
	redis.call('HINCRBY', ctx.keys.rewrite, 'done', #ids)
	if more then
		return redis.call('HSET', ctx.keys.rewrite, 'after', Records.load(queue, ids[#ids]).rank)
	end
	redis.call('HDEL', ctx.keys.rewrite, 'after')
	if redis.call('HINCRBY', ctx.keys.rewrite, 'queue', -1) < 1 then
		ctx.keyChange.isListing = false
		Key.saveChange(ctx, ctx.keyChange)
	end
end

-- Such a run may have only the previous key, and must be able to read and close the resource.
local function isWithEarlierRun(ctx, r)
	local runIds = { [r.taker] = true, [Record.runOfLock(r.extra.read) or ''] = true, [Record.runOfLock(r.extra.write) or ''] = true }
	for runId in pairs(r.extra.touched or {}) do
		runIds[runId] = true
	end
	for runId in pairs(runIds) do
		local run = runId ~= '' and Runs.load(ctx, runId)
		if run and run.startedAt <= ctx.keyChange.since and (run.ending or not run.parked) then
			return true
		end
	end
end

local function readPage(ctx)
	local due, ids, digests = redis.call('ZRANGEBYSCORE', ctx.keys.unrewritten, '-inf', ctx.nowText, 'LIMIT', 0, PAGE), {}, {}
	local queueId = due[1] and Record.queueIdOf(due[1])
	for _, id in ipairs(due) do
		ids[#ids + 1] = Record.queueIdOf(id) == queueId and id or nil
	end
	local queue = queueId and Queues.open(ctx, queueId)
	if queueId and not queue then
		redis.call('ZREM', ctx.keys.unrewritten, unpack(ids))
	end
	for position, r in Records.each(ctx, queue, queue and ids or {}) do
		if not r then
			redis.call('ZREM', ctx.keys.unrewritten, ids[position])
		elseif isWithEarlierRun(ctx, r) then
			redis.call('ZADD', ctx.keys.unrewritten, string.format('%d', ctx.now + HELD_MS), r.id)
		else
			digests[#digests + 1] = redis.sha1hex(redis.call('HGET', queue.keys.records, r.id))
			ctx:addToReply(r, 'results')
		end
	end
	return digests, due[1] ~= nil
end

return function(ctx)
	Key.require(ctx)
	if not ctx.keyChange then
		return nil
	elseif ctx.keyChange.isListing then
		list(ctx)
	end
	local digests, anyDue = readPage(ctx)
	return { digests = digests, isBusy = anyDue or ctx.keyChange.isListing, left = redis.call('ZCARD', ctx.keys.unrewritten) }
end
