#!lua flags=allow-oom
-- Reads and locks the first of the candidates that can be had.
-- In: candidates [{ id, version }], locks, limit. Refuses: runEnded.
-- Out: { stoppedAt }, the position from which the client must search again.
--@include get
--@include runs

return serveQueue(function(request, queue)
	callingRun(request)
	local locking = request.locks.read or request.locks.write
	if locking and queue.state.paused then
		return {}
	end
	local ids, count = {}, 0
	for position, candidate in ipairs(request.candidates) do
		ids[position] = candidate.id
	end
	for position, r in ipairs(loadAll(queue, ids)) do
		local available = r and isOpen(r) and not lockAgainstGet(r, request) and not (locking and r.x.blocked)
			and not (r.x.revoked and r.x.revoked[request.run]) and r.x.tried ~= request.run
		if available then
			if tonumber(r.version) ~= request.candidates[position].version or (count > 0 and isTired()) then
				return { stoppedAt = position }
			end
			get(r, request)
			count = count + 1
			if count == request.limit then
				break
			end
		end
	end
	return {}
end)
