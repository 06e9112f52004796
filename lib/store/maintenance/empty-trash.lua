-- Removes a page of the tag indexes of deleted queues. Out: whether there may be more.
local Trash = require('maintenance/modules/trash')

return function(ctx)
	local queueId, position = unpack(redis.call('HRANDFIELD', ctx.keys.trash, 1, 'WITHVALUES'))
	position = queueId and Trash.unlinkPage(ctx, queueId .. ':*', position)
	if position then
		redis.call('HSET', ctx.keys.trash, queueId, position)
	elseif queueId then
		redis.call('HDEL', ctx.keys.trash, queueId)
	end
	return queueId ~= nil
end
