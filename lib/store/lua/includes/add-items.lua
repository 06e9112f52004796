-- Adds the items that lib/store/drafts.ts packs.
--@include add
--@include locks

local function requireRoom(queue, items)
	if queue.state.arrivals + #items.references >= RANKS_PER_PRIORITY then
		refuse('queueFull')
	end
end

-- In step with the references given: the ID of the resource that blocks each, or false.
local function findBlockers(queue, references)
	local given = {}
	for position = 1, #references do
		given[#given + 1] = references[position] or nil
	end
	return #given > 0 and call('HMGET', queue.keys.references, unpack(given))
end

-- Returns what lib/store/create.ts needs to know each item's ID: the first new one, how many are
-- new, and the others as { position, ID, whether an earlier try of this request added it }.
local function addItems(queue, items, request, parentId)
	local references, priorities, rares = items.references, items.priorities, items.rare
	local blockers, origin = findBlockers(queue, references), originOf(request.actor)
	local before, asked, duplicates, claimed, claims = queue.state.arrivals, 0, nil, {}, {}
	local repeatKey = items.repeatFields and prefix .. 'receipt:' .. request.repeatKey
	local addedBefore, receipts = repeatKey and call('HMGET', repeatKey, unpack(items.repeatFields)), {}
	for position = 1, #references do
		local reference, rare = references[position], rares and rares[position]
		asked = asked + (reference and 1 or 0)
		local own = addedBefore and addedBefore[position]
		local blocker = own or reference and (blockers[asked] or claimed[reference])
		if blocker then
			duplicates = duplicates or {}
			duplicates[#duplicates + 1] = { position, blocker, own and true or nil }
		else
			local x = rare and rare.extra or {}
			if parentId then
				x.parent = parentId
			end
			local files = rare and rare.files and blob(rare.files)
			local r = addRecord(queue, origin, priorities[position], reference, x, blob(items.valuesAfter + position), files)
			if reference then
				claimed[reference] = r.id
				stage(claims, 'HSET', queue.keys.references, reference, r.id)
			end
			if repeatKey then
				stage(receipts, 'HSET', repeatKey, items.repeatFields[position], r.id)
			end
			if rare and rare.locks then
				for kind, wanted in pairs(rare.locks) do
					if wanted then
						setLock(r, kind, wanted, request)
					end
				end
			end
		end
	end
	flush(claims)
	if repeatKey then
		flush(receipts)
		call('EXPIRE', repeatKey, '604800')
	end
	return { queue.id, before + 1, queue.state.arrivals - before, duplicates }
end
