-- Counts what stretches of the indexes hold.
-- In: choices [[{ place, tag, min, max }]], references (prefixes). Out: { sizes, referenced, archived }.
local Keys = require('core/modules/keys')
local Queues = require('queues/modules/queues')
local Schedule = require('archive/modules/schedule')

return Queues.script(function(_ctx, request, queue)
	local sizes, referenced = {}, 0
	for position, sources in ipairs(request.choices) do
		sizes[position] = 0
		for _, source in ipairs(sources) do
			sizes[position] = sizes[position] + redis.call('ZCOUNT', Keys.place(queue, source.place, source.tag), source.min, source.max)
		end
	end
	for _, start in ipairs(request.references) do
		referenced = referenced + redis.call('ZLEXCOUNT', queue.keys.byReference, '[' .. start, '(' .. start .. '\255')
	end
	return { sizes = sizes, referenced = referenced, archived = Schedule.archivedIn(queue) }
end)
