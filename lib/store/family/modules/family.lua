-- A parent's counts of its children. They are in its record, so a child costs the same among any number of
-- siblings. A queue's hash `parents` has `<parent ID> <token>` -> how many of those children are open in it.
local Edit = require('core/modules/edit')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')

local Family = {}

local function openOf(split)
	return split.total - split.completed - split.failed - split.skipped
end

Family.openOf = openOf

function Family.isDecided(split)
	return openOf(split) == 0 or (split.failFast and split.failed > 0)
end

function Family.countsOf(split)
	return { token = split.token, total = split.total, completed = split.completed, failed = split.failed, skipped = split.skipped, queues = split.queues }
end

-- Returns the parent, unless it is gone or has been put back since that split.
function Family.count(ctx, parentId, token, outcome, count)
	local parent = Load.anywhere(ctx, parentId)
	local split = parent and parent.extra.split
	if not split or split.token ~= token then
		return nil
	end
	Edit.edit(ctx, parent)
	split[outcome] = split[outcome] + count
	ctx.budget = ctx.budget - 1
	return parent
end

function Family.noteOpen(queue, parentId, token, count)
	local field = parentId .. ' ' .. token
	if redis.call('HINCRBY', queue.keys.parents, field, count) == 0 then
		redis.call('HDEL', queue.keys.parents, field)
	end
end

-- Call it before a finished child is made open again.
function Family.uncount(ctx, r)
	Family.noteOpen(r.queue, r.extra.parent, r.extra.member, 1)
	Family.count(ctx, r.extra.parent, r.extra.member, r.status, -1)
end

-- Has the children that have not started failed, before anything more is taken from their queues.
function Family.failUnstarted(ctx, parent)
	local split = parent.extra.split
	for _, id in ipairs(openOf(split) > 0 and split.queueIds or {}) do
		local queue = Queues.open(ctx, id)
		if queue then
			Queues.addToInbox(ctx, queue, { failChildrenOf = parent.id, token = split.token })
		end
	end
end

return Family
