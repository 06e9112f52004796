-- Deals with keys that only a scan can find, a page at a time.

local Trash = {}

-- Calls `act(keys)`, and gives the position to go on from or nil. A position names the server process,
-- because a cursor from before a restart or a failover would skip keys.
function Trash.scanPage(ctx, pattern, position, act)
	local server = (string.match(redis.call('INFO', 'server'), 'run_id:(%x+)') or '') .. ' '
	local cursor = string.match(position or '', '^' .. server .. '(%d+)$') or '0'
	local found = redis.call('SCAN', cursor, 'MATCH', ctx.prefix .. pattern, 'COUNT', 1000)
	if #found[2] > 0 then
		act(found[2])
	end
	return found[1] ~= '0' and server .. found[1] or nil
end

function Trash.unlinkPage(ctx, pattern, position)
	return Trash.scanPage(ctx, pattern, position, function(keys)
		redis.call('UNLINK', unpack(keys))
	end)
end

-- The tag indexes of deleted queues. Returns true while there may be more.
function Trash.empty(ctx)
	local queueId, position = unpack(redis.call('HRANDFIELD', ctx.keys.trash, 1, 'WITHVALUES'))
	position = queueId and Trash.unlinkPage(ctx, queueId .. ':*', position)
	if position then
		redis.call('HSET', ctx.keys.trash, queueId, position)
	elseif queueId then
		redis.call('HDEL', ctx.keys.trash, queueId)
	end
	return queueId ~= nil
end

return Trash
