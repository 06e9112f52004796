#!lua flags=allow-oom
-- Reads and locks one open resource. Shows nothing if it is missing or finished.
-- In: id, locks. Refuses: runEnded, revoked, locked.
--@include get
--@include runs

return serveQueue(function(request, queue)
	callingRun(request)
	local r = load(queue, request.id)
	if not r or not isOpen(r) then
		return
	end
	requireNotRevoked(r, request)
	local kind = lockAgainstGet(r, request)
	if kind then
		refuseLocked(r, kind)
	end
	get(r, request)
end)
