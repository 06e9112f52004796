-- Makes a page of the copies that failed queues are owed. Out: whether there are more.
local Copies = require('resources/modules/copies')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

return function(ctx)
	while not ctx:isOverBudget() do
		local id = redis.call('LPOP', ctx.keys.copies)
		if not id then
			redis.call('HDEL', ctx.keys.catalog, 'copies')
			return false
		end
		local queue = Queues.open(ctx, Record.queueIdOf(id))
		local r = queue and Records.load(queue, id)
		if r then
			Copies.make(ctx, r)
		end
		ctx.budget = ctx.budget - 2
	end
	return true
end
