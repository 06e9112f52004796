-- In: id. Out: { run }, if it is live.
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run = Runs.live(ctx, request.id)
	return { run = run and cjson.encode(run) or nil }
end
