#!lua flags=allow-oom
-- Changes a condition's memory, unless it has started a run since the changes were decided.
-- In: id, seenStarts, changes, announce. Out: whether it did.
--@include launch-registry

return serve(function(request)
	local starts = tonumber(call('HGET', launchKey('memory', request.id), 'starts')) or 0
	if request.seenStarts and starts ~= request.seenStarts then
		return false
	end
	remember(request.id, request.changes)
	if request.announce then
		publish('launch:condition:' .. request.id)
	end
	return true
end)
