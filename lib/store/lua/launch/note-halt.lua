#!lua flags=allow-oom
-- Adds to a hard-stopped run's history whether n8n stopped its execution.
-- In: id, runId, position, haltError (left out when it did).
--@include serve

return serve(function(request)
	local historyKey = launchKey('history', request.id)
	local stored = call('ZRANGEBYSCORE', historyKey, request.position, request.position)[1]
	if call('HDEL', launchKey('halts', request.id), request.runId) == 1 and stored then
		local entry = cjson.decode(stored)
		entry.executionStopped, entry.haltError = not request.haltError, request.haltError
		call('ZADD', historyKey, request.position, cjson.encode(entry))
		call('ZREM', historyKey, stored)
	end
	return {}
end)
