-- A person frees a slot. Its run ends, or it would go on beside the next holder.
-- In: name, holder (the run's ID). Out: { freed, more }.
local Audit = require('access/modules/audit')
local Claims = require('slots/modules/claims')
local Override = require('resources/modules/override')
local Runs = require('runs/modules/runs')

return function(ctx, request)
	local run = Runs.live(ctx, request.holder)
	for _, claim in ipairs(run and Claims.load(ctx, run.id, request.name) or {}) do
		if claim.branches then
			local title, holder = redis.call('HGET', Claims.key(ctx, 'names'), request.name), cjson.decode(claim.actor)
			Audit.add(ctx, request.actor, 'slot.free', '', cjson.encode({ name = title, heldBy = holder[2], execution = holder[4] }))
			return { freed = true, more = not Override.endDeprivedRun(ctx, run, 'Its slot of "' .. title .. '" was', request.actor) }
		end
	end
	return { freed = false }
end
