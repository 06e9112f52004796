-- Replies with resources by ID, and changes nothing.
-- In: ids, withValues. Out: { read, archived }: how many of the IDs it got to, and the archive's counts.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Schedule = require('archive/modules/schedule')

return Queues.script(function(ctx, request, queue)
	local read = 0
	for position, r in Records.each(ctx, queue, request.ids) do
		read = position
		if r then
			ctx:addToReply(r, request.withValues and 'results' or nil)
		end
	end
	return { read = read, archived = Schedule.archivedIn(queue) }
end)
