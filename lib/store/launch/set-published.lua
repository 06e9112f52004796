-- Notes that a condition is published, or that its last host has unpublished it. Unlike its
-- registration, this outlasts a restart. In: id, published. Out: whether that is news.
local Registry = require('launch/modules/registry')

return function(ctx, request)
	local key = ctx:launchKey('memory', request.id)
	if request.published then
		return redis.call('HSETNX', key, 'published', '1') == 1
	elseif Registry.countHolders(ctx, request.id) > 0 then
		return false
	end
	-- It must not start a run past every gate when the workflow is published again, weeks later.
	redis.call('HDEL', key, 'runNow', 'runNowAt')
	return redis.call('HDEL', key, 'published') == 1
end
