-- Redis undoes nothing when it denies a script a command, so the rights are checked beforehand.
-- Out: the commands that are denied and, if none is, the catalog's freeze and format.

-- By how many arguments follow the key.
local COMMANDS = {
	[0] = 'DEL EXISTS GET HGETALL HKEYS HLEN HRANDFIELD HVALS INCR LPOP PERSIST PTTL SCARD SMEMBERS SRANDMEMBER TYPE UNLINK ZCARD',
	[1] = 'HDEL HEXISTS HGET HMGET HSCAN HSTRLEN LPUSH RPUSH SADD SET SREM SSCAN XDEL ZRANK ZREM ZSCORE',
	[2] = 'HINCRBY HSET HSETNX LRANGE LSET LTRIM ZADD ZCOUNT ZLEXCOUNT ZRANGE ZRANGEBYLEX ZRANGEBYSCORE '
		.. 'ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREVRANGEBYLEX ZREVRANGEBYSCORE',
	[3] = 'XADD',
}

return function(keys)
	local prefix, denied = string.sub(keys[1], 1, -#'catalog' - 1), {}
	local function check(command, ...)
		-- A hosted service may not answer the question.
		local answered, allowed = pcall(redis.acl_check_cmd, command, ...)
		if answered and not allowed then
			denied[#denied + 1] = command
		end
	end

	for count, commands in pairs(COMMANDS) do
		for command in string.gmatch(commands, '%u+') do
			check(command, prefix .. 'Q1:records', unpack({ '0', '0', '0' }, 1, count))
		end
	end
	check('TIME')
	check('SCAN', '0')
	check('PUBLISH', prefix .. 'signals', '')
	check('SUBSCRIBE', prefix .. 'signals')
	return { denied, #denied == 0 and redis.call('HMGET', keys[1], 'hold', 'format') or {} }
end
