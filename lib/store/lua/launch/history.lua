#!lua flags=allow-oom
-- Without id: condition, what it is about, condition, ... With id: entry, position, entry, ...
-- In: id, before, limit.
--@safe-to-repeat
--@include serve

return serve(function(request)
	if not request.id then
		return call('HGETALL', launchKey('histories'))
	end
	local newest = request.before and '(' .. request.before or '+inf'
	return call('ZREVRANGEBYSCORE', launchKey('history', request.id), newest, '-inf', 'WITHSCORES', 'LIMIT', 0, request.limit)
end)
