#!lua flags=allow-oom
-- Completes, fails or postpones one resource, and creates what it hands off in the same step.
-- In: id, as, reason, result, replaceResult, notBefore, handOff, handOffKey. Out: { added, repeated }.
-- Refuses: runEnded, resourceNotFound, revoked, resourceFinished, contradiction, handedOff, locked.
--@include add-items
--@include close

local MAX_HAND_OFF_KEYS = 100

-- How the resource already stands closed, as far as this run is concerned.
local function closedAs(r, run)
	if not isOpen(r) then
		return r.status
	end
	return r.x.retriedBy == run.id and 'failed' or nil
end

-- Whether the request has a hand-off that is still to be made. An entry of `made` is a digest of the
-- content and one of the scope. Only one run hands off from a resource, or its work would be passed on twice.
local function needsHandOff(r, request, run, isRepeat)
	local earlier = r.x.handOffs
	if not request.handOff or not isRepeat then
		return request.handOff ~= nil
	elseif not earlier then
		-- The failure that was final may not be this run's.
		return request.as ~= 'retry'
	end
	local part = earlier.run == run.id and request.handOffKey[2] and 2 or 1
	for _, key in ipairs(earlier.made) do
		if key[part] == request.handOffKey[part] then
			return false
		end
	end
	if earlier.run ~= run.id and request.as ~= 'retry' then
		refuse('handedOff', { id = r.id })
	end
	return earlier.run == run.id
end

local function handOff(r, request, run)
	local made, added = r.x.handOffs and r.x.handOffs.made or {}, {}
	edit(r)
	r.x.handOffs = { run = run.id, made = { request.handOffKey, unpack(made, 1, math.min(#made, MAX_HAND_OFF_KEYS - 1)) } }
	for position, target in ipairs(request.handOff) do
		added[position] = addItems(openQueue(target.queue), target.items, request, r.id)
	end
	return added
end

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r = requireResource(queue, request)
	local closed = request.as ~= 'postponed' and closedAs(r, run)
	if not closed then
		requireOpen(r)
		requireUnlocked(r, 'write', request)
		if r.taker ~= '' and r.taker ~= run.id then
			refuseLocked(r, 'write')
		end
	elseif not (request.as == 'retry' and closed == 'failed' or request.as == r.status) then
		refuse('contradiction', { id = r.id, status = isOpen(r) and 'failed with a retry' or closed })
	end
	for _, target in ipairs(request.handOff or {}) do
		requireRoom(requireQueue(target), target.items)
	end
	local handsOff = needsHandOff(r, request, run, closed)

	if not closed then
		close(r, request, request.actor, run)
		if isOpen(r) and request.as == 'retry' then
			r.x.retriedBy = run.id
		end
	elseif request.result and (request.replaceResult or call('HEXISTS', queue.keys.results, r.id) == 0) then
		change(r, 'modified', request.actor, { fields = { 'result' } })
		storeResult(r, request.result)
	end
	show(r, 'results')
	return { added = handsOff and not isOpen(r) and handOff(r, request, run) or nil, repeated = closed and true or nil }
end)
