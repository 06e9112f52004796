-- Asks a condition for one run, or takes the request back.
-- In: id, wanted, seenStarts (do nothing if it has started a run since). Out: whether that changed anything.

-- The first run may have started before the second half of a double click arrives.
local SAME_REQUEST_MS = 2000

return function(ctx, request)
	local key = ctx:launchKey('memory', request.id)
	local pending, askedAt, starts = unpack(redis.call('HMGET', key, 'runNow', 'runNowAt', 'starts'))
	if request.wanted and not pending and math.abs(ctx.now - (tonumber(askedAt) or 0)) >= SAME_REQUEST_MS then
		redis.call('HSET', key, 'runNow', '1', 'runNowAt', ctx.nowText)
	elseif not request.wanted and pending and (not request.seenStarts or request.seenStarts == (tonumber(starts) or 0)) then
		redis.call('HDEL', key, 'runNow', 'runNowAt')
	else
		return false
	end
	ctx:publish('launch:condition:' .. request.id)
	return true
end
