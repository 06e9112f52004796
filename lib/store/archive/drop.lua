-- Deletes archived resources. It needs no room in Redis, and their rows go in the next turn.
-- In: queue, turn, ids, a blob with each one's record, action. Out: { read, dropped }. Refuses: runEnded.
local Audit = require('access/modules/audit')
local Remove = require('resources/modules/remove')
local Runs = require('runs/modules/runs')
local Turn = require('archive/modules/turn')

return Turn.script(function(ctx, request, queue)
	Runs.calling(ctx, request)
	local records, dropped, read = {}, {}, 0
	while read < #request.ids and ctx.budget > 250 do
		read = read + 1
		local id = request.ids[read]
		ctx.budget = ctx.budget - 1 - #ctx:blob(read) / 1024
		if Turn.rowCounts(queue, id) then
			records[#records + 1], dropped[#dropped + 1] = Turn.putBack(ctx, queue, id, ctx:blob(read)), id
		end
	end
	ctx:commit()
	for _, r in ipairs(records) do
		Remove.remove(ctx, r)
	end
	Audit.addForBulk(ctx, request, queue, dropped)
	return { read = read, dropped = dropped }
end)
