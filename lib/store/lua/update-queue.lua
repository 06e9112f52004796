#!lua flags=allow-oom
-- Replaces a queue's settings.
-- In: what settings.lua takes.
--@include settings

return serveQueue(function(request, queue)
	if request.changes ~= '{}' then
		applySettings(queue, request, 'queue.update')
	end
end)
