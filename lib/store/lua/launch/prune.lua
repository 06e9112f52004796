#!lua flags=allow-oom
-- Forgets the conditions of processes that died long ago. Out: the launchers that are dead.
--@safe-to-repeat
--@include launch-registry

local SHOWN_OFFLINE_MS = 3600000
local HOST_PATIENCE_MS = 60000

return serve(function()
	for _, id in ipairs(call('HKEYS', launchKey('conditions'))) do
		if call('ZCOUNT', launchKey('holders', id), now - SHOWN_OFFLINE_MS, '+inf') == 0 then
			dropCondition(id)
		end
	end
	for _, id in ipairs(call('HRANDFIELD', launchKey('histories'), 20)) do
		if call('EXISTS', launchKey('history', id), launchKey('memory', id)) == 0 then
			call('HDEL', launchKey('histories'), id)
		end
	end
	return call('ZRANGEBYSCORE', launchKey('hosts'), '-inf', now - HOST_PATIENCE_MS, 'LIMIT', 0, 10)
end)
