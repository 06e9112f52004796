-- Deletes a queue and its resources. Redis frees large keys in the background.
-- Out: the queue as it last was.
local Audit = require('access/modules/audit')
local Describe = require('queues/modules/describe')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Settings = require('queues/modules/settings')

return Queues.script(function(ctx, request, queue)
	local description, id = Describe.describe(ctx, queue), queue.id
	Audit.add(ctx, request.actor, 'queue.delete', redis.call('HGET', ctx.keys.titles, id), cjson.encode({ resources = description.counts.total }))
	for _, name in ipairs(Layout.queueKeys) do
		redis.call('UNLINK', queue.keys[name])
	end
	for name in pairs(queue.state.views or {}) do
		redis.call('UNLINK', Keys.view(queue, name))
	end
	-- There may be a million tags, so trash.lua removes their indexes in pages.
	if queue.state.tagged then
		redis.call('HSET', ctx.keys.trash, id, '0')
	end
	redis.call('HDEL', ctx.keys.names, queue.state.key)
	for _, key in ipairs({ ctx.keys.catalog, ctx.keys.titles, ctx.keys.about }) do
		redis.call('HDEL', key, id)
	end
	ctx.queues[id] = false
	Settings.announce(ctx, queue)
	return description
end)
