-- A resource and those that wait for it as their child, nearest first.
-- In: id. Out: a list of { id, queue, reference, group }, with the group only if that waits for its oldest.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')

-- A group that is taken whole waits for its oldest, however many it may have at once.
local function keepsOrder(state)
	for _, view in pairs(state.views or {}) do
		if view.gathers then
			return true
		end
	end
	return not state.groups or state.groups.parallel == 1
end

return Queues.script(function(ctx, request, queue)
	local found, r = {}, Records.load(queue, request.id)
	while r do
		found[#found + 1] = { id = r.id, queue = r.queue.id, reference = r.reference, group = keepsOrder(r.queue.state) and r.extra.group or nil }
		local parent = r.extra.member and Records.loadAnywhere(ctx, r.extra.parent)
		r = parent and parent.extra.aside == 'children' and parent.extra.split.token == r.extra.member and parent
	end
	return found
end)
