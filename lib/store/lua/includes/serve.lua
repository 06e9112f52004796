-- What every script shares. The other end is lib/store/transport.ts.
-- ARGV: receipt slot, sequence number, 'tidied' or '', the requests as JSON, then their blobs.
--@include keys

local FORMAT = 1
-- How long runs get to renew their leases after Redis may have been away.
local GRACE_MS = 8000

local call = redis.call
local clock, now, nowText, blobBase
eachCall(function()
	clock = call('TIME')
	now = clock[1] * 1000 + math.floor(clock[2] / 1000)
	nowText, blobBase = string.format('%d', now), 4
end)

local function blob(position)
	return ARGV[blobBase + position]
end

-- Ends the request with a "no". It undoes nothing, so refuse before changing anything.
local function refuse(code, facts)
	facts = facts or {}
	facts.code = code
	error(facts)
end

local function publish(topic)
	call('PUBLISH', keys.signals, topic)
end

-- Includes keep their changes in memory and register a writer. Later ones may change what earlier
-- ones write, so they go first.
local writers = {}
local function commit()
	for position = #writers, 1, -1 do
		writers[position]()
	end
end

-- Resources for the reply, all of one queue. `parts` is nil, 'values' or 'results' (with values).
local shown, shownParts
local function show(record, parts)
	shown = shown or {}
	shown[#shown + 1] = record
	shownParts = parts
end

local function attach(body, queueKeys, ids, parts, records)
	return {
		body,
		records or call('HMGET', queueKeys.records, unpack(ids)),
		parts and call('HMGET', queueKeys.values, unpack(ids)) or nil,
		parts == 'results' and call('HMGET', queueKeys.results, unpack(ids)) or nil,
	}
end

local function answer(handle, request)
	shown = nil
	local succeeded, result = pcall(handle, request)
	if not succeeded and (type(result) ~= 'table' or not result.code) then
		error(result, 0)
	end
	commit()
	if not succeeded then
		return { cjson.encode({ refusal = result }) }
	elseif not shown then
		return { cjson.encode({ result = result }) }
	end

	local ids, records, queue = {}, {}, shown[1].queue
	for position = 1, #shown do
		ids[position], records[position] = shown[position].id, shown[position].raw
	end
	local body = cjson.encode({ result = result, shown = ids, queue = queue.id, parts = shownParts })
	return attach(body, queue.keys, ids, shownParts, records)
end

-- A receipt leaves the resources out, so a repeated reply shows them as they are now.
local function replay(receipt)
	local reply = { 'ok', now }
	for position = 2, #receipt do
		local body = receipt[position]
		local said = cjson.decode(body)
		reply[position + 1] = said.shown and attach(body, keysUnder(prefix .. said.queue .. ':'), said.shown, said.parts)
			or { body }
	end
	return reply
end

-- Live runs call in regularly, so a long silence means an outage, or that none is alive.
local function noteContact(seenAt)
	local quietMs = now - (seenAt or now)
	if seenAt and quietMs >= 0 and quietMs < 250 then
		return
	end
	local last = call('HMGET', catalogKey, 'quietMs', 'quietEndedAt')
	if not last[1] or quietMs > tonumber(last[1]) or now - last[2] > GRACE_MS then
		call('HSET', catalogKey, 'quietMs', quietMs, 'quietEndedAt', nowText)
	end
	call('HSET', catalogKey, 'seenAt', nowText)
end

local function serveCall(handle, findOverdue)
	local header = call('HMGET', catalogKey, 'format', 'seenAt', 'hold')
	if header[1] and tonumber(header[1]) > FORMAT then
		return { 'format', header[1] }
	elseif header[3] and (header[3] == 'restore' or tonumber(header[3]) > now) then
		-- See hold.lua.
		return { 'held', header[3] }
	end

	local receiptKey = ARGV[1] ~= '' and prefix .. 'receipt:' .. ARGV[1]
	local receipt = { tonumber(ARGV[2]) }
	local earlier = receiptKey and call('GET', receiptKey)
	if earlier then
		-- A higher number means that this call is a straggler which nobody waits for.
		local _, sequence = cmsgpack.unpack_one(earlier)
		if sequence >= receipt[1] then
			return replay({ cmsgpack.unpack(earlier) })
		end
	end
	noteContact(tonumber(header[2]))

	-- Each request is followed by the number of its blobs.
	local requests = cjson.decode(ARGV[4])
	local overdue = findOverdue and ARGV[3] == '' and findOverdue(requests)
	if overdue then
		return { 'tidy', overdue }
	end

	local reply = { 'ok', now }
	for position = 1, #requests, 2 do
		local answered = answer(handle, requests[position])
		reply[#reply + 1], receipt[#receipt + 1] = answered, answered[1]
		blobBase = blobBase + requests[position + 1]
	end
	if receiptKey then
		call('SET', receiptKey, cmsgpack.pack(unpack(receipt)), 'EX', '604800')
	end
	return reply
end

-- Runs `handle(request)` for each request and commits after each. `findOverdue(requests)` may
-- return the IDs of queues that the client must tidy first.
local function serve(handle, findOverdue)
	return resident(function()
		return serveCall(handle, findOverdue)
	end)
end
