-- Sets the progress that the console shows. It is not a change that the history or version counts.
-- In: id, progress. Also refuses: resourceFinished, locked.
local Locks = require('resources/modules/locks')
local Records = require('core/modules/records')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r)
	Locks.requireOpen(r)
	Locks.requireUnlocked(ctx, r, 'write', request)
	Records.edit(ctx, r)
	r.extra.progress = next(request.progress) and request.progress or nil
end)
