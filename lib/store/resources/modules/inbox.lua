-- A large hand-off is staged in pages, and its close puts them into their queues' inboxes. No operation
-- on a queue runs while its inbox has pages, so nobody sees the close without all that it created.
-- `staged:<id>` has `<page>` (the items), `<page>:<n>` (their blobs), `<page>:added`, how many `pages` have come
-- and how many are `left` to unpack. `<page>:next` is its queue's next page, so the close names only the first.
local Context = require('core/modules/context')
local Expiry = require('core/modules/expiry')
local Finish = require('core/modules/finish')
local Items = require('resources/modules/items')
local Key = require('encryption/modules/key')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')

local Inbox = {}

local KEEP_MS = 3600000

local function keyOf(ctx, id)
	return ctx.prefix .. 'staged:' .. id
end

function Inbox.stage(ctx, request)
	Runs.calling(ctx, request)
	local key = keyOf(ctx, request.id)
	-- A straggler from a broken connection.
	if redis.call('HEXISTS', key, 'left') == 1 then
		return
	end
	-- A host can get a new key between two pages, and all must be under that of the close.
	if redis.call('HGET', key, 'keyId') ~= request.keyId then
		redis.call('UNLINK', key)
		redis.call('HSET', key, 'keyId', request.keyId)
	end
	local page = request.page
	if redis.call('HSET', key, page, request.items, page .. ':blobs', request.blobs, page .. ':next', request.next or '') > 0 then
		redis.call('HINCRBY', key, 'pages', 1)
	end
	for position = 1, request.blobs do
		redis.call('HSET', key, page .. ':' .. position, ctx:blob(position))
	end
	Expiry.set(ctx, key, KEEP_MS)
end

-- Pages may have expired, been lost in a failover, or be under an earlier key. The client then sends them again.
function Inbox.requireStaged(ctx, handOff)
	local staged = handOff.staged and redis.call('HMGET', keyOf(ctx, handOff.staged), 'pages', 'keyId')
	if staged and (tonumber(staged[1]) ~= handOff.pages or staged[2] ~= (ctx.ownKeyId or '')) then
		Context.refuse('stale')
	end
end

-- `parent` is { id }, with the token of its split if these are its children.
local function commit(ctx, handOff, request, parent)
	for _, target in ipairs(handOff.targets) do
		Queues.addToInbox(ctx, Queues.open(ctx, target.queue), {
			id = handOff.staged, page = target.page, parent = parent.id, token = parent.token, actor = request.actor, run = request.run, owner = request.owner,
			keyId = ctx.ownKeyId,
		})
	end
	redis.call('HSET', keyOf(ctx, handOff.staged), 'left', handOff.pages)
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
	local text, count, following = unpack(redis.call('HMGET', key, page, page .. ':blobs', page .. ':next'))
	local items, fields = cjson.decode(text), { page }
	for position = 1, tonumber(count) do
		fields[position + 1] = page .. ':' .. position
	end
	if not Runs.live(ctx, entry.run) then
		dropRunLocks(items)
	end
	Key.noteBrought(ctx, entry.keyId)
	local added = Items.add(ctx, queue, items, entry, { id = entry.parent, token = entry.token }, #fields > 1 and redis.call('HMGET', key, unpack(fields, 2)))
	ctx:commit()

	redis.call('HDEL', key, unpack(fields))
	redis.call('HSET', key, page .. ':added', cjson.encode(added))
	entry.page = tonumber(following)
	if entry.page then
		redis.call('LPUSH', queue.keys.inbox, cjson.encode(entry))
	end
	if redis.call('HINCRBY', key, 'left', -1) == 0 then
		Expiry.set(ctx, key, KEEP_MS)
	end
end

local function failChildren(ctx, queue, entry)
	local tag = Layout.childTag .. entry.failChildrenOf .. ' ' .. entry.token
	local reason = 'It was not started, because another child of ' .. entry.failChildrenOf .. ' failed'
	local ids, more = Ranked.next({ { key = Keys.place(queue, 'ready', tag) }, { key = Keys.place(queue, 'waiting', tag) } }, entry.after, 200)
	local done = 0
	for position, r in Records.each(ctx, queue, ids) do
		entry.after, done = r.rank, position
		if r.since == '' then
			Finish.byQueue(ctx, r, reason, 'business')
		end
	end
	ctx:commit()
	if more or done < #ids then
		redis.call('LPUSH', queue.keys.inbox, cjson.encode(entry))
	end
end

-- Those that failed with their latest wait for it again, and end as it does. One whose reference is in use stays.
local function bringBack(ctx, queue, entry)
	local key = Reopen.keyOfFailedWith(queue, entry.bringBackWith)
	for _, r in Records.each(ctx, queue, redis.call('ZRANGE', key, 0, 199)) do
		if Reopen.successorOf(r) then
			Records.edit(ctx, r)
			r.extra.endedWith = nil
		else
			Records.change(ctx, r, 'retried', Layout.system, { reason = 'The resource that superseded it was put back' })
			Reopen.reopen(ctx, r)
		end
	end
	ctx:commit()
	local latest = Records.load(queue, entry.bringBackWith)
	if redis.call('EXISTS', key) == 1 and not (latest and latest.status == 'failed') then
		redis.call('LPUSH', queue.keys.inbox, cjson.encode(entry))
	end
end

-- Does one page, and returns true if there are more.
function Inbox.unpack(ctx, queue)
	local entry = cjson.decode(redis.call('LPOP', queue.keys.inbox))
	if entry.failChildrenOf then
		failChildren(ctx, queue, entry)
	elseif entry.bringBackWith then
		bringBack(ctx, queue, entry)
	else
		unpackPage(ctx, queue, entry)
	end
	queue.state.inbox = redis.call('EXISTS', queue.keys.inbox) == 1 or nil
	Queues.save(ctx, queue)
	return queue.state.inbox
end

-- Refuses a hand-off that cannot be made whole.
function Inbox.requireRoom(ctx, handOff)
	for _, target in ipairs(handOff.targets) do
		Items.requireRoom(Queues.require(ctx, target), target.count)
	end
end

-- Makes the hand-off. Returns what items.lua does for each page, or true if the pages were staged.
function Inbox.handOff(ctx, handOff, request, parent)
	if handOff.staged then
		commit(ctx, handOff, request, parent)
		return true
	end
	local added = {}
	for position, target in ipairs(handOff.targets) do
		added[position] = Items.add(ctx, Queues.open(ctx, target.queue), target.items, request, parent)
	end
	return added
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
