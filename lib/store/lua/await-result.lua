#!lua flags=allow-oom
-- Shows a resource if it is finished, and otherwise asks for a wake-up when it changes.
-- In: id. Out: { recheckAt }. Refuses: resourceNotFound.
--@safe-to-repeat
--@include locks

return serveQueue(function(request, queue)
	local r = requireResource(queue, request)
	if isOpen(r) then
		watch(r)
		return { recheckAt = not isInHands(r) and r.x.expiresAt or nil }
	end
	show(r, 'results')
	return {}
end)
