-- Creates a queue, unless one has that name.
-- In: what settings.lua takes. Out: { created, queue }. Refuses: failedQueueLoop, notReusable.
local Describe = require('queues/modules/describe')
local Lifecycle = require('queues/modules/lifecycle')
local Listeners = require('events/modules/listeners')
local Queues = require('queues/modules/queues')
local Reusable = require('queues/modules/reusable')
local Settings = require('queues/modules/settings')

return function(ctx, request)
	local existing = Queues.find(ctx, request.key)
	if existing then
		return { created = false, queue = Describe.describe(ctx, existing) }
	end
	Settings.requireNoLoop(ctx, request)
	Reusable.requireWorkable(ctx, request)
	local queue = Lifecycle.create(ctx, request)
	Listeners.attach(ctx, queue)
	return { created = true, queue = Describe.describe(ctx, queue) }
end
