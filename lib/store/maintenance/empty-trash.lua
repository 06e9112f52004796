-- Does a page of what deleted queues leave: their open children count as skipped, and their tag
-- indexes go. Out: whether there may be more.
local Finish = require('core/modules/finish')
local Records = require('core/modules/records')
local Trash = require('maintenance/modules/trash')

local function skipChildren(ctx, key)
	local entries = redis.call('HRANDFIELD', key, 100, 'WITHVALUES')
	for at = 1, #entries, 2 do
		if not ctx:isOverBudget() then
			local parentId, token = string.match(entries[at], '(%S+) (%d+)')
			redis.call('HDEL', key, entries[at])
			Finish.countChildren(ctx, parentId, tonumber(token), 'skipped', tonumber(entries[at + 1]))
		end
	end
	return entries[1]
end

return function(ctx)
	local queueId, position = unpack(redis.call('HRANDFIELD', ctx.keys.trash, 1, 'WITHVALUES'))
	if queueId and skipChildren(ctx, ctx.prefix .. queueId .. ':parents') then
		Records.commit(ctx)
		return true
	end
	position = queueId and Trash.unlinkPage(ctx, queueId .. ':*', position)
	if position then
		redis.call('HSET', ctx.keys.trash, queueId, position)
	elseif queueId then
		redis.call('HDEL', ctx.keys.trash, queueId)
	end
	return queueId ~= nil
end
