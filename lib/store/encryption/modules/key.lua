-- Whether the caller has the namespace's encryption key. The catalog's `key` is the key's ID. While what is
-- stored is being rewritten, it goes on: ` <previous ID or -> <since> <listing or listed>`. The records that
-- may still have something under the previous key are then in `unrewritten`; see ../rewrite.ts.
--
-- Sets on ctx: ownKeyId, keyChange { id, previous, since, isListing }, lacksKey (why), hasPreviousKey.
local Audit = require('access/modules/audit')
local Context = require('core/modules/context')
local Layout = require('core/modules/layout')
local Writes = require('core/modules/writes')

local Key = {}

local NONE = '-'

function Key.saveChange(ctx, change)
	local stored = string.format('%s %s %d %s', change.id, change.previous, change.since, change.isListing and 'listing' or 'listed')
	redis.call('HSET', ctx.keys.catalog, 'key', stored)
	return stored
end

local function adopt(ctx, id, previous)
	local queueCount = redis.call('HGET', ctx.keys.catalog, 'queueCount')
	if not queueCount then
		redis.call('HSET', ctx.keys.catalog, 'key', id)
		return id
	end
	redis.call('HSET', ctx.keys.rewrite, 'queue', queueCount, 'done', 0)
	Audit.add(ctx, Layout.system, previous == NONE and 'encryption.begin' or 'encryption.change', '', '{}')
	return Key.saveChange(ctx, { id = id, previous = previous, since = ctx.now, isListing = true })
end

-- `own` is the caller's key and its previous one. A caller that only looks starts no change.
function Key.compare(ctx, stored, own, onlyLooks)
	local ownId, ownPrevious = string.match(own, '(%S+) (%S+)')
	ctx.ownKeyId = ownId
	if ownId and (not stored or stored == ownPrevious) then
		if onlyLooks then
			return
		end
		stored = adopt(ctx, ownId, stored or NONE)
	end
	local id, previous, since, phase = string.match(stored, '^(%S+) ?(%S*) ?(%d*) ?(%a*)')
	if previous ~= '' then
		ctx.keyChange = { id = id, previous = previous, since = tonumber(since), isListing = phase == 'listing' }
		ctx.hasPreviousKey = previous == (ownId or NONE)
	end
	if id ~= ownId then
		ctx.lacksKey = not ownId and 'missing' or ctx.keyChange and id == ownPrevious and 'stillChanging' or 'wrong'
	elseif previous ~= '' and previous ~= NONE and previous ~= ownPrevious then
		ctx.lacksKey = 'previousMissing'
	end
end

function Key.require(ctx)
	if ctx.lacksKey then
		Context.refuse('lacksKey', { why = ctx.lacksKey })
	end
end

-- A run that had work in hand when the key changed may finish it under the previous key.
function Key.letsFinish(ctx, run)
	return ctx.hasPreviousKey and run.startedAt <= ctx.keyChange.since and redis.call('EXISTS', ctx:heldKey(run.id)) == 1
end

-- For what was stored earlier under `keyId`, and now becomes records. If that under the new key were rewritten
-- too, steady work would keep the change from ever ending.
function Key.noteBrought(ctx, keyId)
	ctx.bringsOlder = ctx.bringsOlder or ctx.keyChange and keyId ~= ctx.keyChange.id
end

-- For a record that is being written during a change. It may have moved behind the listing, or be a copy.
function Key.noteWritten(ctx, r)
	if ctx.keyChange.isListing or ctx.lacksKey or ctx.bringsOlder
		or (r.raw == '' and r.extra.parent and redis.call('ZSCORE', ctx.keys.unrewritten, r.extra.parent))
	then
		Writes.buffer(ctx.additions, 'ZADD', ctx.keys.unrewritten, '0', r.id)
	end
end

return Key
