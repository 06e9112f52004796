-- Makes a page of the copies that queues are owed. Out: whether there are more.
local Copies = require('resources/modules/copies')
local Records = require('core/modules/records')

return function(ctx)
	while not ctx:isOverBudget() do
		local id = redis.call('LPOP', ctx.keys.copies)
		if not id then
			redis.call('HDEL', ctx.keys.catalog, 'copies')
			return false
		end
		local r = Records.loadAnywhere(ctx, id)
		if r and Copies.make(ctx, r) then
			ctx:commit()
		end
		ctx.budget = ctx.budget - 2
	end
	return true
end
