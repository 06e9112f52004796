#!lua flags=allow-oom
-- Makes a failed resource new, with all its attempts.
-- In: id. Refuses: runEnded, resourceNotFound, revoked, notFailed, referenceReused.
--@include audit
--@include locks
--@include reopen
--@include runs

return serveQueue(function(request, queue)
	callingRun(request)
	local r = requireResource(queue, request)
	if r.status ~= 'failed' then
		refuse('notFailed', { id = r.id })
	end
	requireReferenceFree(r)
	change(r, 'retried', request.actor)
	reopen(r)
	auditResources(request, queue, 'resources.retry', { ids = { r.id } })
	show(r, 'values')
end)
