#!lua flags=allow-oom
-- Out: { revision, conditions, offline (their IDs), blackouts }.
--@safe-to-repeat
--@include launch-registry

return serve(function()
	local offline = {}
	for _, id in ipairs(call('HKEYS', launchKey('conditions'))) do
		offline[#offline + 1] = countHolders(id) == 0 and id or nil
	end
	return {
		revision = call('GET', launchKey('revision')) or '',
		conditions = call('HVALS', launchKey('conditions')),
		offline = offline,
		blackouts = call('HVALS', launchKey('blackouts')),
	}
end)
