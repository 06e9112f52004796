-- Without id: condition, what it is about, condition, ... With id: entry, position, entry, ...
-- In: id, before, limit.
return function(ctx, request)
	if not request.id then
		return redis.call('HGETALL', ctx:launchKey('histories'))
	end
	local newest = request.before and '(' .. request.before or '+inf'
	return redis.call('ZREVRANGEBYSCORE', ctx:launchKey('history', request.id), newest, '-inf', 'WITHSCORES', 'LIMIT', 0, request.limit or -1)
end
