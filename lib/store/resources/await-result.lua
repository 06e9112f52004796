-- Replies with a resource if it is finished, and otherwise asks for a wake-up when it changes.
-- In: id. Out: { recheckAt }. Refuses: resourceNotFound, noResult.
local Context = require('core/modules/context')
local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

return Queues.script(function(ctx, request, queue)
	local r = Locks.requireResource(queue, request)
	if queue.state.reusable then
		Context.refuse('noResult', { id = r.id })
	elseif Record.isOpen(r) then
		Records.watch(r)
		return { recheckAt = not Record.isInHands(r) and r.extra.expiresAt or nil }
	end
	ctx:addToReply(r, 'results')
	return {}
end)
