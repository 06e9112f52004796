-- Out: { revision, conditions, offline (their IDs), identities }.
local Registry = require('launch/modules/registry')

return function(ctx)
	local offline = {}
	for _, id in ipairs(redis.call('HKEYS', ctx:launchKey('conditions'))) do
		offline[#offline + 1] = Registry.countHolders(ctx, id) == 0 and id or nil
	end
	return {
		revision = redis.call('GET', ctx:launchKey('revision')) or '',
		conditions = redis.call('HVALS', ctx:launchKey('conditions')),
		offline = offline,
		identities = redis.call('HVALS', ctx:launchKey('identities')),
	}
end
