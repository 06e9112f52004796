-- Says which rows count, and replies with the resources that are in Redis in their place.
-- In: ids, withValues. Out: { read, void }: how many of the IDs it got to, and those whose rows do not count.
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')

return Queues.script(function(ctx, request, queue)
	local read, void, anyShadowed = 0, {}, redis.call('EXISTS', queue.keys.shadowed) == 1
	for position, r in Records.each(ctx, queue, request.ids) do
		local id = request.ids[position]
		read, void[#void + 1] = position, (r or anyShadowed and redis.call('ZSCORE', queue.keys.shadowed, id)) and id or nil
		if r then
			ctx:addToReply(r, request.withValues and 'results' or nil)
		end
	end
	return { read = read, void = void }
end)
