-- A resource and those that wait for it as their child, nearest first.
-- In: id. Out: a list of { id, queue, reference, group }, with the group only if that goes one at a time.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')

return Queues.script(function(ctx, request, queue)
	local found, r = {}, Records.load(queue, request.id)
	while r do
		local groups = r.queue.state.groups
		found[#found + 1] = { id = r.id, queue = r.queue.id, reference = r.reference, group = (not groups or groups.parallel == 1) and r.extra.group or nil }
		local parent = r.extra.member and Records.loadAnywhere(ctx, r.extra.parent)
		r = parent and parent.extra.aside == 'children' and parent.extra.split.token == r.extra.member and parent
	end
	return found
end)
