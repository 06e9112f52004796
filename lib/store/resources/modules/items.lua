-- Adds the items that resources/prepare.ts packs.
local Add = require('resources/modules/add')
local Context = require('core/modules/context')
local Expiry = require('core/modules/expiry')
local Family = require('family/modules/family')
local Finish = require('core/modules/finish')
local Layout = require('core/modules/layout')
local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')
local Reuse = require('resources/modules/reuse')
local Writes = require('core/modules/writes')

local Items = {}

local REPEAT_MS = 7 * 86400000

function Items.requireRoom(queue, count)
	if queue.state.eventsFor then
		Context.refuse('eventQueue')
	elseif queue.state.arrivals + count >= Layout.ranksPerPriority then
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

-- `job` is what one call of `Items.add` shares among its items.
local function blobOf(job, position)
	return position and job.blobs[job.base + position]
end

local function replace(ctx, job, position, holder, extra, value, files)
	-- Removals are written first, so an earlier item's files must be in place by then.
	if holder.dirty then
		Writes.flush(ctx.removals)
		Writes.flush(ctx.additions)
	end
	Reuse.replace(ctx, holder, job.request.actor, job.items.priorities[position], extra, value, files)
	return holder
end

-- Stores the item, in place of `holder` or beside it, and returns its record.
local function store(ctx, job, position, rare, holder, outcome)
	local items, extra = job.items, rare and rare.extra or {}
	local value, files = job.blobs[job.base + items.valuesAfter + position], rare and blobOf(job, rare.files)
	if job.parent then
		extra.parent, extra.member = job.parent.id, job.parent.token
	end
	local r = outcome == 'replaced' and replace(ctx, job, position, holder, extra, value, files)
		or Add.record(ctx, job.queue, job.origin, items.priorities[position], items.references[position], extra, value, files)
	if not rare then
		return r
	end
	if r ~= holder and rare.state then
		Add.restoreState(ctx, r, rare.state, blobOf(job, rare.result), #value)
	end
	r.extra.follows = rare.ifExists and true
	for kind, wanted in pairs(rare.locks or {}) do
		if wanted and not Locks.lockOwner(r, kind) then
			Locks.setLock(r, kind, wanted, job.request)
		end
	end
	return r
end

-- Returns the ID that stands for the item, and 'added', 'replaced', 'followUp' or 'skipped'.
-- `stored` is the resource that had its reference before this call.
local function addOne(ctx, job, position, rare, stored)
	local reference, state = job.items.references[position], rare and rare.state
	-- A failed resource neither claims its reference nor is blocked by it.
	local claiming = reference and not (state and state.status == 'failed')
	local blocker = claiming and (job.claimed[reference] or stored)
	local holder = blocker and rare and (rare.ifExists or state) and Records.load(job.queue, blocker)
	-- A blocker with no record is in the archive.
	local outcome = holder and Reuse.choose(holder, rare, job.parent and job.parent.token) or blocker and not holder and rare and rare.ifExists and 'added'
	if blocker and not outcome then
		return blocker, 'skipped'
	end
	local r = store(ctx, job, position, rare, holder, outcome)
	if blocker and r ~= holder then
		Reuse.share(ctx, blocker, r)
	end
	if claiming and r ~= holder then
		job.claimed[reference] = r.id
		Writes.buffer(job.claims, 'HSET', job.queue.keys.references, reference, r.id)
	end
	return r.id, outcome or 'added'
end

local function countChildren(ctx, queue, parent, given, others)
	local skipped = 0
	for _, other in ipairs(others) do
		skipped = skipped + (other[3] and 0 or 1)
	end
	Family.noteOpen(queue, parent.id, parent.token, given - skipped)
	Finish.countChildren(ctx, parent.id, parent.token, 'skipped', skipped)
end

-- Returns what resources/create.ts needs to know each item's ID: the first new one, how many are new,
-- { position, ID, outcome unless skipped } for all but those plainly added now, and the mark.
-- `parent` is as in inbox.lua. `blobs` stands in for those of the request.
function Items.add(ctx, queue, items, request, parent, blobs)
	-- The close that hands these off may have freed a shared reference.
	if ctx.dirtyReferences[queue] then
		Records.commit(ctx)
	end
	local job = {
		queue = queue, items = items, request = request, parent = parent, origin = Add.originOf(ctx, request.actor),
		blobs = blobs or ctx.args, base = blobs and 0 or ctx.blobBase, claimed = {}, claims = {},
	}
	local references, rares = items.references, items.rare
	local blockers, before, asked, others = findBlockers(queue, references), queue.state.arrivals, 0, {}
	local repeatKey = items.repeatFields and ctx.prefix .. 'receipt:' .. request.repeatKey
	local addedBefore, receipts = repeatKey and redis.call('HMGET', repeatKey, unpack(items.repeatFields)), {}
	for position = 1, #references do
		local rare, own = rares and rares[position], addedBefore and addedBefore[position]
		asked = asked + (references[position] and 1 or 0)
		if own then
			others[#others + 1] = { position, readReceipt(own) }
		else
			local id, outcome = addOne(ctx, job, position, rare, blockers and blockers[asked])
			if outcome ~= 'added' then
				others[#others + 1] = { position, id, outcome ~= 'skipped' and outcome or nil }
			end
			-- By the time of a repeat the holder may be finished, and an item that was skipped would then be added.
			if repeatKey and (outcome ~= 'skipped' or rare and rare.ifExists) then
				Writes.buffer(receipts, 'HSET', repeatKey, items.repeatFields[position], outcome == 'added' and id or id .. ' ' .. outcome)
			end
		end
	end
	Writes.flush(job.claims)
	local added = queue.state.arrivals - before
	if parent and parent.token then
		countChildren(ctx, queue, parent, #references, others)
	end
	if repeatKey then
		Writes.flush(receipts)
		Expiry.set(ctx, repeatKey, REPEAT_MS)
	end
	return { queue.id, before + 1, added, others[1] and others or false, Add.mark(ctx) }
end

return Items
