-- A backup or a restore holds the namespace, and serve.lua lets nothing in meanwhile. In the catalog:
--   hold        when a backup's hold runs out unless it is renewed, or 'restore'
--   holder      who holds it, and on which server process: no cursor outlives a restart or failover
--   holdStep    how many pages a restore has written
-- ARGV begins with the holder's token and the action.

local call = redis.call
local catalogKey, action = KEYS[1], ARGV[2]
local prefix = string.sub(catalogKey, 1, -#'catalog' - 1)
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local me = ARGV[1] .. (string.match(call('INFO', 'server'), 'run_id:(%x+)') or '')
local hold, holder, holdStep = unpack(call('HMGET', catalogKey, 'hold', 'holder', 'holdStep'))
local backingUp = hold and hold ~= 'restore' and tonumber(hold) > now

local function release()
	call('HDEL', catalogKey, 'hold', 'holder', 'holdStep')
end

local PASSING = { receipt = true, session = true, wrong = true, trusted = true, bull = true }

-- A page of the names of the namespace's data. Receipts, sign-ins and BullMQ's keys are not data.
local function dataNames(cursor)
	local page, names = call('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', 2000), {}
	for _, key in ipairs(page[2]) do
		local name = string.sub(key, #prefix + 1)
		if not PASSING[string.match(name, '^[^:]*')] then
			names[#names + 1] = name
		end
	end
	return page[1], names
end
