-- Tells the archive's job when it has something to do. The catalog's `archive` is `<the archive's ID> <source>`,
-- where the source tells this Redis's queues from those of a namespace of the same name elsewhere. A queue's
-- `state.archive` has how many are `completed` and `failed` there, and what turn.lua keeps.
local Layout = require('core/modules/layout')

local Schedule = {}

function Schedule.delayOf(queue)
	return queue.state.archiveAfterMs or Layout.archiveAfterMs
end

-- A queue's ID can come again after a restore, and its time of creation cannot.
function Schedule.memberOf(queue)
	return string.format('%s %d', queue.id, queue.state.createdAt)
end

-- The caller saves the queue.
function Schedule.by(ctx, queue, at)
	if not queue.state.archiveAt or at < queue.state.archiveAt then
		queue.state.archiveAt = at
		redis.call('ZADD', ctx.keys.archiveDue, string.format('%d', at), Schedule.memberOf(queue))
	end
end

-- From now on the resource's row does not count, and the job must see to it.
function Schedule.shadow(ctx, queue, id)
	redis.call('ZADD', queue.keys.shadowed, '0', id)
	Schedule.by(ctx, queue, ctx.now)
end

-- Nil while the archive has nothing of the queue.
function Schedule.archivedIn(queue)
	local archive = queue.state.archive
	return archive and archive.completed + archive.failed > 0 and { completed = archive.completed, failed = archive.failed } or nil
end

return Schedule
