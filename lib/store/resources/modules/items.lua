-- Adds the items that resources/prepare.ts packs.
local Add = require('resources/modules/add')
local Context = require('core/modules/context')
local Expiry = require('core/modules/expiry')
local Layout = require('core/modules/layout')
local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')
local Reuse = require('resources/modules/reuse')
local Writes = require('core/modules/writes')

local Items = {}

local REPEAT_MS = 7 * 86400000

function Items.requireRoom(queue, count)
	if queue.state.arrivals + count >= Layout.ranksPerPriority then
		Context.refuse('queueFull')
	end
end

-- In step with the references given: the ID of the resource that blocks each, or false.
local function findBlockers(queue, references)
	local given = {}
	for position = 1, #references do
		given[#given + 1] = references[position] or nil
	end
	return #given > 0 and redis.call('HMGET', queue.keys.references, unpack(given))
end

-- A repeatable Create's note on an item: its ID, and what else than being added became of it.
local function readReceipt(receipt)
	local id, outcome = string.match(receipt, '^(%S+) ?(.*)$')
	return id, outcome ~= '' and outcome or 'added'
end

-- Returns what resources/create.ts needs to know each item's ID: the first new one, how many are new,
-- { position, ID, outcome unless skipped } for all but those plainly added now, and the mark.
-- `blobs` stands in for those of the request.
function Items.add(ctx, queue, items, request, parentId, blobs)
	local base = blobs and 0 or ctx.blobBase
	blobs = blobs or ctx.args
	-- The close that hands these off may have freed a shared reference.
	if ctx.dirtyReferences[queue] then
		Records.commit(ctx)
	end
	local references, priorities, rares = items.references, items.priorities, items.rare
	local blockers, origin = findBlockers(queue, references), Add.originOf(ctx, request.actor)
	local before, asked, others, claimed, claims = queue.state.arrivals, 0, nil, {}, {}
	local repeatKey = items.repeatFields and ctx.prefix .. 'receipt:' .. request.repeatKey
	local addedBefore, receipts = repeatKey and redis.call('HMGET', repeatKey, unpack(items.repeatFields)), {}
	for position = 1, #references do
		local reference, rare = references[position], rares and rares[position]
		asked = asked + (reference and 1 or 0)
		local own = addedBefore and addedBefore[position]
		-- A failed resource neither claims its reference nor is blocked by it.
		local state = rare and rare.state
		local claiming = reference and not (state and state.status == 'failed')
		local blocker = claiming and (claimed[reference] or blockers[asked])
		local holder = not own and blocker and rare and (rare.ifExists or state) and Records.load(queue, blocker)
		local outcome = holder and Reuse.choose(holder, rare) or nil
		if own or (blocker and not outcome) then
			others = others or {}
			others[#others + 1] = own and { position, readReceipt(own) } or { position, blocker }
			-- By the time of a repeat the holder may be finished, and the item would then be added.
			if repeatKey and not own and rare and rare.ifExists then
				Writes.buffer(receipts, 'HSET', repeatKey, items.repeatFields[position], blocker .. ' skipped')
			end
		else
			local extra = rare and rare.extra or {}
			if parentId then
				extra.parent = parentId
			end
			local files = rare and rare.files and blobs[base + rare.files]
			local value = blobs[base + items.valuesAfter + position]
			local r = holder
			if outcome == 'replaced' then
				-- Removals are written first, so an earlier item's files must be in place by then.
				if r.dirty then
					Writes.flush(ctx.removals)
					Writes.flush(ctx.additions)
				end
				Reuse.replace(ctx, r, request.actor, priorities[position], extra, value, files)
			else
				r = Add.record(ctx, queue, origin, priorities[position], reference, extra, value, files)
				if state then
					Add.restoreState(ctx, r, state, rare.result and blobs[base + rare.result], #value)
				end
				if holder then
					Reuse.share(ctx, holder, r)
				end
				if claiming then
					claimed[reference] = r.id
					Writes.buffer(claims, 'HSET', queue.keys.references, reference, r.id)
				end
			end
			local isPlain = not outcome or outcome == 'added'
			if not isPlain then
				others = others or {}
				others[#others + 1] = { position, r.id, outcome }
			end
			if repeatKey then
				Writes.buffer(receipts, 'HSET', repeatKey, items.repeatFields[position], isPlain and r.id or r.id .. ' ' .. outcome)
			end
			if rare and rare.locks then
				for kind, wanted in pairs(rare.locks) do
					if wanted then
						Locks.setLock(r, kind, wanted, request)
					end
				end
			end
		end
	end
	Writes.flush(claims)
	if repeatKey then
		Writes.flush(receipts)
		Expiry.set(ctx, repeatKey, REPEAT_MS)
	end
	return { queue.id, before + 1, queue.state.arrivals - before, others or false, Add.mark(ctx) }
end

return Items
