#!lua flags=allow-oom
-- Gives a run what the failed run that it continues had in hand, whatever delay has been set since.
-- In: id, previousRun, taken ('trigger' or 'getNext') or locks, checkOnly.
-- Refuses: runEnded, resourceNotFound, resourceFinished, referenceReused, locked, paused, outOfTurn.
--@include get
--@include reopen
--@include take

local function isOutOfTurn(r)
	if isOpen(r) or not r.x.group then
		return r.x.blocked
	end
	local currentId = call('HGET', r.queue.keys.turns, r.x.group)
	local current = currentId and load(r.queue, currentId)
	return current and (isInHands(current) or arrivalOf(current) < arrivalOf(r))
end

return serveQueue(function(request, queue)
	local run = callingRun(request)
	local r = requireResource(queue, request)
	if r.status == 'completed' then
		requireOpen(r)
	end
	requireReferenceFree(r)
	for _, kind in ipairs(LOCK_KINDS) do
		local isLeftOver = r.x[kind] and r.x[kind].releaseAt and r.x[kind].owner == request.previousRun
		if not isLeftOver and (request.taken or r.taker ~= '' or kind == 'read' or request.locks.write) then
			requireUnlocked(r, kind, request)
		end
	end
	if queue.state.paused or isOutOfTurn(r) then
		refuse(queue.state.paused and 'paused' or 'outOfTurn', { id = r.id })
	elseif request.checkOnly then
		return
	end

	if r.status == 'failed' then
		change(r, 'retried', request.actor)
		reopen(r)
		commitRecords()
	end
	edit(r)
	if r.x.retrying then
		r.x.notBefore, r.x.retrying = nil, nil
	end
	for _, kind in ipairs(LOCK_KINDS) do
		if r.x[kind] and r.x[kind].owner == request.previousRun then
			r.x[kind].owner, r.x[kind].actor = run.id, request.actor
		end
	end
	if request.taken then
		takeRecord(r, run, request.actor, request.taken == 'trigger' and 'single')
		tally(run, 'taken', 1)
	else
		get(r, request)
	end
end)
