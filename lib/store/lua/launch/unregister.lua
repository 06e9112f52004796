#!lua flags=allow-oom
-- A trigger gives up its condition, or a launcher's BullMQ queue has been removed.
-- In: id and holder, or host.
--@include launch-registry

return serve(function(request)
	if request.host then
		call('ZREM', launchKey('hosts'), request.host)
		return {}
	end
	call('ZREM', launchKey('holders', request.id), request.holder)
	if countHolders(request.id) == 0 then
		dropCondition(request.id)
	end
	return {}
end)
