-- Every key. All begin with `rq:{<namespace>}:`, so a namespace lives on one cluster shard.
--
-- Of the namespace:
--   catalog          hash    `format`, the times that tell an outage, and each queue's state by ID
--   names            hash    a queue's name in folded case -> its ID
--   titles, about    hash    queue ID -> its name; -> the settings that only clients read
--   runs             hash    run ID -> run
--   aliases          hash    an execution's name -> run ID
--   leases           zset    run ID by the end of its lease
--   parked           set     the runs that have no lease because they wait
--   held:<run>       set     the resources that the run's end must settle
--   receipt:<slot>   string  the last reply to a client, in case it asks twice
--   receipt:<key>    hash    the resources that a Create with this repeat key has added
--   trash            hash    deleted queue ID -> how far the removal of its tag indexes has come
--   audit            stream  who changed what
--   accessKeys       hash    the hash of an API key's secret -> the key
--   accessKeyUse     hash    the same hash -> when the key was last used
--   session:<hash>   string  a console session -> the hash of its key, or `admin`
--   wrong[:<sender>] hash    recent wrong passwords, from everyone and from one address
--   trusted:<sender> string  an address from which the admin has signed in
--   signals          channel wake-ups
--   bull:*                   BullMQ's own
--
-- Of launch conditions, after `launch:`. Names are in folded case.
--   conditions, blackouts, pools, flags   hash    JSON, by ID or name
--   revision                              string  changes with `conditions` and `blackouts`
--   hosts                                 zset    launchers, by when they count as dead
--   holders:<condition>                   zset    the triggers that have it active, likewise
--   memory:<condition>                    hash    see Memory in lib/model/launch-snapshot.ts
--   runs:<condition>                      zset    its live runs; see run-ended.lua for the scores
--   history:<condition>                   zset    its ended runs, by `sequence`
--   histories                             hash    condition -> its workflow and queues
--   pool:<name>                           set     the runs that hold its slots
--   group:<name>                          hash    workflow -> its live runs in the exclusion group
--   workflow:<name>                       hash    `live`, and whether its runs succeeded
--   rate:<name>                           zset    one member for each resource, by time
--   intake:<job>                          string  the resource that a BullMQ job became
--
-- Of a queue, after `<queue ID>:`
--   records, values, results, files            hash  by resource ID
--   ready, waiting, resumed, active,
--   completed, failed                          zset  the places, by rank; see records.lua
--   tag:<place>:<tag>                          zset  the same, for one tag
--   view:<filter>                              zset  the ready matches of a filter of several tags
--   references                                 hash  reference -> the resource that blocks it
--   byReference                                zset  `reference \0 ID` of all, in text order
--   groups                                     zset  `group \0 arrival` of the open, in text order
--   turns                                      hash  group -> the resource whose turn it is
--   retrying, deferred, expiring, due          zset  by the time at which something is due
--   finished                                   zset  by time, while the queue has a retention period
--   totals                                     zset  the running totals after each busy minute
--   failures                                   list  the latest failure reasons

--@include resident

local keyBuilder = {
	__index = function(known, name)
		local key = known.prefix .. name
		known[name] = key
		return key
	end,
}

-- `keys.runs` is the namespace's key of that name, and `queue.keys.ready` is a queue's.
local keyTables = setmetatable({}, { __mode = 'v' })
local function keysUnder(start)
	local found = keyTables[start] or setmetatable({ prefix = start }, keyBuilder)
	keyTables[start] = found
	return found
end

local catalogKey, prefix, keys
eachCall(function()
	if catalogKey ~= KEYS[1] then
		catalogKey = KEYS[1]
		prefix = string.sub(catalogKey, 1, -#'catalog' - 1)
		keys = keysUnder(prefix)
	end
end)

-- A page of resources mostly belongs to one run.
local lastRunId, lastHeldKey
eachCall(function()
	lastRunId = nil
end)
local function heldKey(runId)
	if runId ~= lastRunId then
		lastRunId, lastHeldKey = runId, prefix .. 'held:' .. runId
	end
	return lastHeldKey
end

local function placeKey(queue, place, tag)
	return tag and (queue.keys.prefix .. 'tag:' .. place .. ':' .. tag) or queue.keys[place]
end

local function viewKey(queue, view)
	return queue.keys.prefix .. 'view:' .. view
end

local function launchKey(kind, name)
	return prefix .. 'launch:' .. kind .. (name and ':' .. name or '')
end
