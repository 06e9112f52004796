-- Deletes a queue and its resources.
-- Out: the queue as it last was.
local Audit = require('access/modules/audit')
local Describe = require('queues/modules/describe')
local Lifecycle = require('queues/modules/lifecycle')
local Queues = require('queues/modules/queues')

return Queues.script(function(ctx, request, queue)
	local description, id = Describe.describe(ctx, queue), queue.id
	Audit.add(ctx, request.actor, 'queue.delete', redis.call('HGET', ctx.keys.titles, id), cjson.encode({ resources = description.counts.total }))
	Lifecycle.remove(ctx, queue)
	return description
end)
