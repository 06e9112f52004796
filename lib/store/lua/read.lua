#!lua flags=allow-oom
-- Shows resources by ID, and changes nothing.
-- In: ids, withValues. Out: { read }, how many of the IDs it got to.
--@safe-to-repeat
--@include records

return serveQueue(function(request, queue)
	for position, r in ipairs(loadAll(queue, request.ids)) do
		if r then
			showWith(r, request.withValues and 'results' or nil)
		end
		if isTired() then
			return { read = position }
		end
	end
	return { read = #request.ids }
end)
