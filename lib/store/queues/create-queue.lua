-- Creates a queue, unless one has that name.
-- In: what settings.lua takes. Out: { created, queue }. Refuses: failedQueueLoop.
local Describe = require('queues/modules/describe')
local Lifecycle = require('queues/modules/lifecycle')
local Listeners = require('events/modules/listeners')
local Queues = require('queues/modules/queues')
local Settings = require('queues/modules/settings')

return function(ctx, request)
	local existing = Queues.find(ctx, request.key)
	if existing then
		return { created = false, queue = Describe.describe(ctx, existing) }
	end
	Settings.requireNoLoop(ctx, request)
	local queue = Lifecycle.create(ctx, request)
	Listeners.attach(ctx, queue)
	return { created = true, queue = Describe.describe(ctx, queue) }
end
