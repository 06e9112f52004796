-- The loop over a call's requests, with its receipt. The other end is redis/transport.ts.
-- ARGV: receipt slot, sequence number, 'processed' once what was due is done, the requests as JSON,
-- the IDs of the caller's encryption keys, then the requests' blobs.
local Context = require('core/modules/context')
local Expiry = require('core/modules/expiry')
local Key = require('encryption/modules/key')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')

local DAY_MS, RECEIPT_DAYS = 86400000, 8

local function attach(body, queueKeys, ids, parts, records)
	return {
		body,
		records or redis.call('HMGET', queueKeys.records, unpack(ids)),
		parts and redis.call('HMGET', queueKeys.values, unpack(ids)) or nil,
		parts == 'results' and redis.call('HMGET', queueKeys.results, unpack(ids)) or nil,
	}
end

-- A failed command's error has no line of its own. Level 4 is the code that ran the command.
local function locate(problem)
	return type(problem) == 'table' and problem.err and problem.err .. ' ' .. select(2, pcall(error, '', 4)) or problem
end

-- The second result is true after an error, which leaves `ctx` unfit for the next request.
local function answer(ctx, handle, request)
	ctx.included = nil
	local succeeded, result = xpcall(function()
		local handled = handle(ctx, request)
		ctx:commit()
		return handled
	end, locate)
	local included = ctx.included
	if not succeeded and (type(result) ~= 'table' or not result.code) then
		return { cjson.encode({ error = tostring(result) }) }, true
	elseif not succeeded then
		ctx:commit()
		return { cjson.encode({ refusal = result }) }
	elseif not included then
		return { cjson.encode({ result = result }) }
	end

	local ids, records, queue = {}, {}, included[1].queue
	for position = 1, #included do
		ids[position], records[position] = included[position].id, included[position].raw
	end
	local body = cjson.encode({ result = result, ids = ids, queue = queue.id, reusable = queue.state.reusable, parts = ctx.includedParts })
	return attach(body, queue.keys, ids, ctx.includedParts, records)
end

local function keyStateOf(ctx)
	return ctx.lacksKey or ctx.keyChange and 'rewriting' or ''
end

-- A receipt is the sequence number, the day and the answers. It leaves the resources out, so a
-- repeated reply has them as they are now.
local function replay(ctx, receipt, copies)
	local reply = { 'ok', ctx.now, copies and 'new' or '', keyStateOf(ctx) }
	for position = 3, #receipt do
		local body = receipt[position]
		local said = cjson.decode(body)
		reply[position + 2] = said.ids and attach(body, Keys.under(ctx.prefix .. said.queue .. ':'), said.ids, said.parts) or { body }
	end
	return reply
end

-- Live runs call in regularly, so a long silence means an outage, or that none is alive.
local function noteContact(ctx, seenAt)
	local quietMs, catalog = ctx.now - (seenAt or ctx.now), ctx.keys.catalog
	if seenAt and quietMs >= 0 and quietMs < 250 then
		return
	end
	local last = redis.call('HMGET', catalog, 'quietMs', 'quietEndedAt')
	if not last[1] or quietMs > tonumber(last[1]) or ctx.now - last[2] > ctx.GRACE_MS then
		redis.call('HSET', catalog, 'quietMs', quietMs, 'quietEndedAt', ctx.nowText)
	end
	redis.call('HSET', catalog, 'seenAt', ctx.nowText)
end

local function dispatch(ctx, script)
	local handle, findDue, isMigration = script.handle, script.findDue, script.isMigration
	-- Each request is followed by the number of its blobs. The first one's queue is read with the header.
	local args, requests = ctx.args, cjson.decode(ctx.args[4])
	local header = redis.call('HMGET', ctx.keys.catalog, 'format', 'seenAt', 'hold', 'migration', 'copies', 'key', requests[1].queue or '')
	local format, seenAt, frozenUntil, migration, copies, key = unpack(header)
	ctx.firstQueueId, ctx.firstQueue = requests[1].queue, header[7]
	format = tonumber(format) or Layout.format
	if format > Layout.format then
		return { 'newer', format }
	elseif frozenUntil == 'restore' and not requests[1].restores or (tonumber(frozenUntil) or 0) > ctx.now then
		-- See freeze.lua.
		return { 'frozen', frozenUntil }
	elseif (format < Layout.format or migration) and not isMigration then
		return { 'older' }
	end
	if key or args[5] ~= '' then
		Key.compare(ctx, key, args[5], isMigration or requests[1].onlyLooks or requests[1].restores)
	end

	local receiptKey = args[1] ~= '' and ctx.prefix .. 'receipt:' .. args[1]
	local receipt, earlierDay = { tonumber(args[2]), math.floor(ctx.now / DAY_MS) }, nil
	local earlier = receiptKey and redis.call('GET', receiptKey)
	if earlier then
		-- A higher number means that this call is a straggler which nobody waits for.
		local _, sequence, day = cmsgpack.unpack_limit(earlier, 2)
		if sequence >= receipt[1] then
			-- Written again, so that a replica's word for this connection covers the first arrival.
			redis.call('SET', receiptKey, earlier)
			return replay(ctx, { cmsgpack.unpack(earlier) }, copies)
		end
		earlierDay = day
	end
	-- Runs cannot renew during a migration either, so it counts as silence.
	if not isMigration then
		noteContact(ctx, tonumber(seenAt))
	end

	ctx.hasProcessedDue = args[3] ~= ''
	local due = findDue and frozenUntil ~= 'restore' and findDue(ctx, requests)
	if due then
		return { 'due', due }
	end

	-- The client sends again the requests that get no answer.
	local reply = { 'ok', ctx.now, '', keyStateOf(ctx) }
	for position = 1, #requests, 2 do
		local answered, failed = answer(ctx, handle, requests[position])
		reply[#reply + 1], receipt[#receipt + 1] = answered, answered[1]
		ctx.blobBase = ctx.blobBase + requests[position + 1]
		ctx.budget = ctx.budget - 1 - #answered[1] / ctx.BYTES_PER_UNIT
		if failed or ctx.budget <= 0 then
			break
		end
	end
	reply[3] = ctx.owesCopies and 'new' or copies and 'waiting' or ''
	if receiptKey then
		redis.call('SET', receiptKey, cmsgpack.pack(unpack(receipt)))
		if earlierDay ~= receipt[2] then
			Expiry.set(ctx, receiptKey, RECEIPT_DAYS * DAY_MS)
		end
	end
	return reply
end

-- A script returns `handle(ctx, request)`, which runs for each request, with a commit after each. Or it
-- returns a table with `handle`, `isMigration` and `findDue(ctx, requests)`, which may give the IDs of
-- queues whose timers must be processed first.
return function(script)
	script = type(script) == 'function' and { handle = script } or script
	return function(keys, args)
		return dispatch(Context.new(keys, args), script)
	end
end
