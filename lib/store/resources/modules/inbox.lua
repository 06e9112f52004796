-- A large hand-off is staged in pages, and its close puts them into their queues' inboxes. No operation
-- on a queue runs while its inbox has pages, so nobody sees the close without all that it created.
-- `staged:<id>` has `<page>` (the items), `<page>:<n>` (their blobs), `<page>:added`, and `left` to unpack.
local Context = require('core/modules/context')
local Expiry = require('core/modules/expiry')
local Items = require('resources/modules/items')
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')

local Inbox = {}

local KEEP_MS = 3600000

local function keyOf(ctx, id)
	return ctx.prefix .. 'staged:' .. id
end

function Inbox.stage(ctx, request)
	local key = keyOf(ctx, request.id)
	-- A straggler from a broken connection.
	if redis.call('HEXISTS', key, 'left') == 1 then
		return
	end
	redis.call('HSET', key, request.page, request.items, request.page .. ':blobs', request.blobs)
	for position = 1, request.blobs do
		redis.call('HSET', key, request.page .. ':' .. position, ctx:blob(position))
	end
	Expiry.set(ctx, key, KEEP_MS)
end

-- Pages are missing if they have expired, or were lost in a failover. The client then sends them again.
function Inbox.requireStaged(ctx, handOff)
	for page = 1, #handOff.targets do
		if redis.call('HEXISTS', keyOf(ctx, handOff.staged), page) == 0 then
			Context.refuse('stale')
		end
	end
end

function Inbox.commit(ctx, handOff, request, parentId)
	for page, target in ipairs(handOff.targets) do
		local queue = Queues.open(ctx, target.queue)
		local entry = { id = handOff.staged, page = page, parent = parentId, actor = request.actor, run = request.run, owner = request.owner }
		redis.call('RPUSH', queue.keys.inbox, cjson.encode(entry))
		queue.state.inbox, queue.state.timerAt, queue.gained = true, ctx.now, true
		Queues.change(ctx, queue)
	end
	redis.call('HSET', keyOf(ctx, handOff.staged), 'left', #handOff.targets)
	Expiry.keep(ctx, keyOf(ctx, handOff.staged))
end

-- A lock with no date would have gone when its run ended.
local function dropRunLocks(items)
	for _, rare in ipairs(items.rare or {}) do
		for kind, wanted in pairs(rare and rare.locks or {}) do
			rare.locks[kind] = wanted ~= true and wanted
		end
	end
end

local function unpackPage(ctx, queue, entry)
	local key, page = keyOf(ctx, entry.id), entry.page
	local text, count = unpack(redis.call('HMGET', key, page, page .. ':blobs'))
	local items, fields = cjson.decode(text), { page }
	for position = 1, tonumber(count) do
		fields[position + 1] = page .. ':' .. position
	end
	if not Runs.live(ctx, entry.run) then
		dropRunLocks(items)
	end
	local added = Items.add(ctx, queue, items, entry, entry.parent, #fields > 1 and redis.call('HMGET', key, unpack(fields, 2)))
	ctx:commit()

	redis.call('HDEL', key, unpack(fields))
	redis.call('HSET', key, page .. ':added', cjson.encode(added))
	if redis.call('HINCRBY', key, 'left', -1) == 0 then
		Expiry.set(ctx, key, KEEP_MS)
	end
end

-- Unpacks one page, and returns true if there are more.
function Inbox.unpack(ctx, queue)
	unpackPage(ctx, queue, cjson.decode(redis.call('LPOP', queue.keys.inbox)))
	queue.state.inbox = redis.call('EXISTS', queue.keys.inbox) == 1 or nil
	Queues.save(ctx, queue)
	return queue.state.inbox
end

function Inbox.collect(ctx, request)
	local key, all = keyOf(ctx, request.id), {}
	for page = 1, request.pages do
		local added = redis.call('HGET', key, page .. ':added')
		all[#all + 1] = added and cjson.decode(added) or nil
	end
	Expiry.remove(ctx, key)
	return all
end

return Inbox
