-- Goes on where a binding stopped. In: run, ids. Out: what `Held.noteStart` returns. Refuses: runEnded.
local Held = require('runs/modules/held')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	return Held.noteStart(ctx, Runs.calling(ctx, request), request.ids)
end
