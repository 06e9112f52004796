-- Times that may be missing.

local Times = {}

function Times.firstScore(key)
	return tonumber(redis.call('ZRANGE', key, '0', '0', 'WITHSCORES')[2])
end

function Times.earlier(first, second)
	return first and second and math.min(first, second) or first or second
end

return Times
