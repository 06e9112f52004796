-- Deals with keys that only a scan can find, a page at a time.

local Trash = {}

-- Calls `act(keys)`, and gives the position to go on from or nil. A position names the server process,
-- because a cursor from before a restart or a failover would skip keys. The script needs the option `scans`.
function Trash.scanPage(ctx, pattern, position, act)
	local server = ctx.args[#ctx.args] .. ' '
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

return Trash
