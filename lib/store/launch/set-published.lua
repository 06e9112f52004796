-- Notes that a condition is published, or that its last host has unpublished it. Unlike its
-- registration, this outlasts a restart. In: id, published, mayReturn (it is being published anew, so its
-- events are kept for a while). Out: whether that is news.
local Lifecycle = require('queues/modules/lifecycle')
local Registry = require('launch/modules/registry')

local RETURN_MS = 60000

return function(ctx, request)
	local key = ctx:launchKey('memory', request.id)
	if request.published then
		return redis.call('HSETNX', key, 'published', '1') == 1
	elseif Registry.countHolders(ctx, request.id) > 0 then
		return false
	end
	Lifecycle.stopListening(ctx, request.id, request.mayReturn and ctx.now + RETURN_MS)
	-- It must not start a run past every gate when the workflow is published again, weeks later.
	redis.call('HDEL', key, 'runNow', 'runNowAt')
	return redis.call('HDEL', key, 'published') == 1
end
