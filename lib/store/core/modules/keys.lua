-- Every key. All begin with `rq:{<namespace>}:`, so a namespace lives on one cluster shard.
--
-- Of the namespace:
--   catalog          hash    `format`, `migration`, `queueCount`, any freeze, Redis's last silence, `copies` while that list
--                            has any, `key` (see encryption/modules/key.lua), `archive` (see archive/modules/schedule.lua),
--                            each queue's state by ID
--   names            hash    a queue's name in folded case -> its ID
--   titles, about    hash    queue ID -> its name; -> the settings that only clients read
--   runs             hash    run ID -> run
--   leases           zset    run ID by the end of its lease
--   parked           set     the runs that have no lease because they wait
--   held:<run>       set     the resources that the run's end must settle
--   receipt:<slot>   string  the last reply to a client, in case it asks twice
--   receipt:<key>    hash    the resources that a Create with this repeat key has added
--   staged:<id>      hash    a large hand-off on its way into its queues; see inbox.lua
--   copies           list    failed resources that have yet to be copied to their failed queue
--   listeners        hash    the triggers that listen for events; see events/modules/listeners.lua
--   archiveDue       zset    queue ID, by when the archive's job has something to do there
--   rewrite          hash    how far a change of the encryption key has come
--   unrewritten      zset    the resources that it has yet to see to, by when to look
--   jobErrors        hash    background job -> why its last try failed
--   expiries         zset    the keys that are kept for a time, by its end
--   replicated       string  the replication ID under which Redis has had a replica
--   trash            hash    deleted queue ID -> how far the removal of its tag indexes has come
--   audit            stream  who changed what
--   accessKeys       hash    the hash of an API key's secret -> the key
--   accessKeyUse     hash    the same hash -> when the key was last used
--   revokedKeys      hash    the hash of a key's settings -> when it was revoked; a restore leaves it
--   consoles         hash    a console -> its address, for links; see access/consoles.lua
--   session:<hash>   string  a console session -> the hash of its key, or `admin`
--   wrong[:<sender>] hash    recent wrong passwords, from everyone and from one address
--   trusted:<sender> (only in `expiries`) an address from which the admin has signed in
--   signals          channel wake-ups
--   bull:*                   BullMQ's own
--
-- Of launch conditions, after `launch:`. Names are in folded case.
--   conditions, blackouts, pools, flags   hash    JSON, by ID or name
--   revision                              string  changes with `conditions` and `blackouts`
--   holders:<condition>                   zset    its active triggers, by when they count as dead
--   memory:<condition>                    hash    see Memory in lib/model/launch-snapshot.ts
--   runs:<condition>                      zset    its live runs; see launched-runs.lua for the scores
--   history:<condition>                   zset    its ended runs, by `sequence`
--   histories                             hash    condition -> its workflow and queues
--   identities                            hash    workflow ID -> see lib/model/launch-identity.ts
--   arriving:<workflow ID>                (only in `expiries`) identified, but not yet registered
--   pool:<name>                           set     the runs that hold its slots
--   group:<name>                          hash    workflow key -> its live runs in the exclusion group
--   workflow:<key>                        hash    `live`, and whether its runs succeeded
--   rate:<name>                           zset    one member for each resource, by time
--   intake:<job>                          string  the resource that a BullMQ job became
--
-- Of named slots, after `slots:`. Names are in folded case; see slots/modules/claims.lua.
--   names            hash    each name that is held or awaited -> as it was first written
--   holders:<name>   zset    `<run> <claim>`, by the slots that it allows
--   line:<name>      zset    the same of those that wait, by ticket
--   of:<run>         hash    name -> the run's claims on it
--
-- Those of a queue, after `<queue ID>:`, are in core/layout.ts.

local Keys = {}

local keyBuilder = {
	__index = function(known, name)
		local key = known.prefix .. name
		known[name] = key
		return key
	end,
}

-- In a Redis function this outlives the call, which saves building the same strings again.
local cache = setmetatable({}, { __mode = 'v' })

-- A table that has a key for any name: `ctx.keys.runs` is a namespace's, `queue.keys.ready` a queue's.
function Keys.under(prefix)
	local found = cache[prefix] or setmetatable({ prefix = prefix }, keyBuilder)
	cache[prefix] = found
	return found
end

-- A page of resources mostly belongs to one run.
function Keys.held(ctx, runId)
	if runId ~= ctx.heldRun then
		ctx.heldRun, ctx.lastHeldKey = runId, ctx.prefix .. 'held:' .. runId
	end
	return ctx.lastHeldKey
end

function Keys.place(queue, place, tag)
	return tag and (queue.keys.prefix .. 'tag:' .. place .. ':' .. tag) or queue.keys[place]
end

function Keys.view(queue, view)
	return queue.keys.prefix .. 'view:' .. view
end

function Keys.launch(ctx, kind, name)
	return ctx.prefix .. 'launch:' .. kind .. (name and ':' .. name or '')
end

return Keys
