-- Makes a queue again that was created after a backup, and has resources in the archive.
-- In: former { id, createdAt }, and what settings.lua takes. Out: false if the name is taken.
local Lifecycle = require('queues/modules/lifecycle')
local Queues = require('queues/modules/queues')

return function(ctx, request)
	if Queues.open(ctx, request.former.id) then
		return true
	elseif Queues.find(ctx, request.key) then
		return false
	end
	local count = tonumber(redis.call('HGET', ctx.keys.catalog, 'queueCount')) or 0
	redis.call('HSET', ctx.keys.catalog, 'queueCount', math.max(count, tonumber(string.sub(request.former.id, 2))))
	Lifecycle.create(ctx, request, request.former)
	return true
end
