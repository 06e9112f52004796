#!lua flags=allow-oom
-- Out: the IDs of the queues in which something has come due.
--@safe-to-repeat
--@include queues

return serve(function()
	local due = {}
	for _, id in ipairs(call('HKEYS', keys.titles)) do
		local timerAt = openQueue(id).state.timerAt
		due[#due + 1] = timerAt and timerAt <= now and id or nil
	end
	return due
end)
