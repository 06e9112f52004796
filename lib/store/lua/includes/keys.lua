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
--   trash            hash    deleted queue ID -> how far the removal of its tag indexes has come
--   audit            stream  who changed what
--   signals          channel wake-ups
--   bull:*                   BullMQ's own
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

local catalogKey = KEYS[1]
local prefix = string.sub(catalogKey, 1, -#'catalog' - 1)

local keyBuilder = {
	__index = function(known, name)
		local key = known.prefix .. name
		known[name] = key
		return key
	end,
}

-- `keys.runs` is the namespace's key of that name, and `queue.keys.ready` is a queue's.
local function keysUnder(start)
	return setmetatable({ prefix = start }, keyBuilder)
end
local keys = keysUnder(prefix)

local function heldKey(runId)
	return prefix .. 'held:' .. runId
end

local function placeKey(queue, place, tag)
	return tag and (queue.keys.prefix .. 'tag:' .. place .. ':' .. tag) or queue.keys[place]
end

local function viewKey(queue, view)
	return queue.keys.prefix .. 'view:' .. view
end
