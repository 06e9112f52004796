#!lua flags=allow-oom
-- Deletes, requeues or releases a page of resources that a search has found.
-- In: action, items [{ id, version }]. Refuses: runEnded.
-- Out, for each: 'done', 'nothing' (to do), 'again' (changed, or no time left), 'locked', 'refused'.
--@include audit
--@include override
--@include remove

local function apply(r, action, request)
	if action == 'delete' or action == 'clear' then
		if action == 'clear' and isInHands(r) or action == 'delete' and lockAgainstDelete(r, request, request.person) then
			return 'locked'
		elseif request.run and r.x.revoked and r.x.revoked[request.run] then
			return 'refused'
		end
		remove(r)
	elseif not hasLock(r) and (action == 'release' or (r.status == 'new' and not r.x.notBefore)) then
		return 'nothing'
	elseif successorOf(r) then
		return 'refused'
	else
		override(r, { [action] = true }, request)
	end
	return 'done'
end

return serveQueue(function(request, queue)
	callingRun(request)
	local ids, outcomes, done = {}, {}, {}
	for position, item in ipairs(request.items) do
		ids[position] = item.id
	end
	for position, r in ipairs(loadAll(queue, ids)) do
		if not r then
			outcomes[position] = 'nothing'
		elseif isTired() or tonumber(r.version) ~= request.items[position].version then
			outcomes[position] = 'again'
		else
			outcomes[position] = apply(r, request.action, request)
			done[#done + 1] = outcomes[position] == 'done' and r.id or nil
		end
	end
	if #done > 0 and request.action == 'clear' then
		audit(request.actor, 'queue.clear', call('HGET', keys.titles, queue.id), cjson.encode({ count = #done }))
	elseif #done > 0 then
		auditResources(request, queue, 'resources.' .. request.action, { ids = done })
	end
	endEmptiedRuns()
	return outcomes
end)
