-- What a run has taken or holds an undated lock on. Of very many, only some.
-- In: id. Out: a list of { id, queue }.
local Ending = require('runs/modules/ending')

return function(ctx, request)
	local ids, held = redis.call('SRANDMEMBER', ctx:heldKey(request.id), Ending.PAGE), {}
	for _, r in ipairs(Ending.loadAcrossQueues(ctx, ids)) do
		if r.taker == request.id or Ending.hasLockOf(r, request.id) then
			held[#held + 1] = { id = r.id, queue = redis.call('HGET', ctx.keys.titles, r.queue.id) }
		end
	end
	return held
end
