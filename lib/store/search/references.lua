-- Replies with a page of the resources whose reference starts with a prefix.
-- In: prefix, after. Out: { after, archived }, with no `after` on the last page.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Schedule = require('archive/modules/schedule')

local PAGE = 500

return Queues.script(function(ctx, request, queue)
	local from = request.after and '(' .. request.after or '[' .. request.prefix
	local entries = redis.call('ZRANGEBYLEX', queue.keys.byReference, from, '(' .. request.prefix .. '\255', 'LIMIT', 0, PAGE)
	local ids = {}
	for position, entry in ipairs(entries) do
		ids[position] = string.sub(entry, string.find(entry, '\0', 1, true) + 1)
	end
	local read = 0
	for position, r in Records.each(ctx, queue, ids) do
		read = position
		ctx:addToReply(r)
	end
	return { after = (read == PAGE or read < #ids) and entries[read] or nil, archived = Schedule.archivedIn(queue) }
end)
