#!lua flags=allow-oom
-- Says that a launcher is alive, and which conditions it has active.
-- In: host, aliveMs, conditions [{ id, holder, definition, about }]. Out: { unknownHost, anyParked }.
--@safe-to-repeat
--@include launch-registry

return serve(function(request)
	local aliveUntil = now + request.aliveMs
	for _, condition in ipairs(request.conditions) do
		local id = condition.id
		local wasOffline = countHolders(id) == 0
		if wasOffline then
			call('HSET', launchKey('memory', id), 'activeSince', nowText)
			call('PERSIST', launchKey('memory', id))
		end
		call('ZREMRANGEBYSCORE', launchKey('holders', id), '-inf', nowText)
		call('ZADD', launchKey('holders', id), aliveUntil, condition.holder)
		if wasOffline or call('HGET', launchKey('conditions'), id) ~= condition.definition then
			call('HSET', launchKey('conditions'), id, condition.definition)
			call('HSET', launchKey('histories'), id, condition.about)
			reviseRegistry()
		end
	end
	return {
		unknownHost = call('ZADD', launchKey('hosts'), aliveUntil, request.host) == 1,
		anyParked = call('EXISTS', keys.parked) == 1,
	}
end)
