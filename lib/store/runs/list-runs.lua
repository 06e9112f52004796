-- A page of the live runs.
-- In: cursor, parkedOnly. Out: { cursor, runs }.
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local parkedOnly, runs = request.parkedOnly, {}
	local page = redis.call(parkedOnly and 'SSCAN' or 'HSCAN', parkedOnly and ctx.keys.parked or ctx.keys.runs, request.cursor, 'COUNT', 200)
	for position = 1, #page[2], parkedOnly and 1 or 2 do
		local run = Runs.live(ctx, page[2][position])
		runs[#runs + 1] = run and cjson.encode(run)
	end
	return { cursor = page[1], runs = runs }
end
