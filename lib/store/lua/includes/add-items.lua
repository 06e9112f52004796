--@include add
--@include locks

local function requireRoom(queue, items)
	if queue.state.arrivals + #items >= RANKS_PER_PRIORITY then
		refuse('queueFull')
	end
end

-- Reference -> the ID of the resource that blocks it.
local function findBlockers(queue, items)
	local references, blockers = {}, {}
	for position = 1, #items do
		references[#references + 1] = items[position].reference
	end
	if #references > 0 then
		local ids = call('HMGET', queue.keys.references, unpack(references))
		for position = 1, #references do
			blockers[references[position]] = ids[position]
		end
	end
	return blockers
end

-- Adds the items that lib/store/drafts.ts packs. Returns each one's ID, and which were duplicates.
local function addItems(queue, items, request, parentId)
	local blockers, origin = findBlockers(queue, items), originOf(request.actor)
	local ids, duplicates, claims = {}, {}, {}
	for position = 1, #items do
		local item = items[position]
		local reference = item.reference
		local id = reference and blockers[reference]
		if id then
			duplicates[#duplicates + 1] = position
		else
			local x = item.extra or {}
			x.parent = parentId
			local r = addRecord(queue, origin, item.priority, reference, x, blob(item.value), item.files and blob(item.files))
			id = r.id
			if reference then
				blockers[reference] = id
				stage(claims, 'HSET', queue.keys.references, reference, id)
			end
			if item.locks then
				for kind, wanted in pairs(item.locks) do
					if wanted then
						setLock(r, kind, wanted, request)
					end
				end
			end
		end
		ids[position] = id
	end
	flush(claims)
	return { ids = ids, duplicates = duplicates }
end
