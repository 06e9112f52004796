#!lua flags=allow-oom
-- Completes, fails or postpones one resource, and creates what it hands off in the same step.
-- In: id, as, reason, result, notBefore, handOff. Out: { added } or { repeated }.
-- Refuses: runEnded, resourceNotFound, revoked, resourceFinished, contradiction, locked.
--@include add-items
--@include close

-- How the resource already stands closed, as far as this run is concerned.
local function closedAs(r, run)
	if not isOpen(r) then
		return r.status
	end
	return r.x.retriedBy == run.id and 'failed' or nil
end

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r = requireResource(queue, request)
	local closed = closedAs(r, run)
	if request.as == 'postponed' then
		requireOpen(r)
	elseif closed then
		local same = request.as == 'retry' and closed == 'failed' or request.as == r.status
		if not same then
			refuse('contradiction', { id = r.id, status = isOpen(r) and 'failed with a retry' or closed })
		end
		show(r, 'results')
		return { repeated = true }
	end
	requireUnlocked(r, 'write', request)
	if r.taker ~= '' and r.taker ~= run.id then
		refuseLocked(r, 'write')
	end
	local handOff = request.handOff or {}
	for _, target in ipairs(handOff) do
		requireRoom(requireQueue(target), target.items)
	end

	close(r, request, request.actor, run)
	local added = {}
	if not isOpen(r) then
		for position, target in ipairs(handOff) do
			added[position] = addItems(openQueue(target.queue), target.items, request, r.id)
		end
	elseif request.as == 'retry' then
		r.x.retriedBy = run.id
	end
	show(r, 'results')
	return { added = added }
end)
