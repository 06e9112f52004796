-- What a run has taken or holds an undated lock on. Of very many, only some.
-- In: id. Out: a list of { id, queue, reusable }.
local Held = require('runs/modules/held')

return function(ctx, request)
	local held = {}
	Held.visit(ctx, Held.somePage(ctx, request.id), function(r)
		if Held.isInHandsOf(r, request.id) then
			held[#held + 1] = { id = r.id, queue = redis.call('HGET', ctx.keys.titles, r.queue.id), reusable = r.queue.state.reusable }
		end
	end)
	return held
end
