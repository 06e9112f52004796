-- Sets a resource aside for a person, unless one has approved it at this step.
-- In: id, step, note, assignee. Out: { approved } or { repeated }. Refuses as close.lua does.
local Approvals = require('review/modules/approvals')
local Closing = require('resources/modules/closing')
local Context = require('core/modules/context')
local Held = require('runs/modules/held')
local Raise = require('events/modules/raise')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r, run)
	local extra = r.extra
	local hasAsked = extra.review and extra.review.run == run.id and extra.review.step == request.step
	if hasAsked and (extra.aside or not Held.isInHandsOf(r, run.id)) then
		-- Even if it has been decided since, the work goes on in the run that gets it next.
		return { repeated = true }
	end
	Closing.requireClosable(ctx, r, request)
	Reopen.requireNotSuperseded(r)
	if Approvals.pass(ctx, r, run, request.step) then
		return { approved = true }
	elseif r.queue.state.reusable then
		Context.refuse('neverFinishes', { name = redis.call('HGET', ctx.keys.titles, r.queue.id) })
	end
	Records.change(ctx, r, 'reviewRequested', request.actor, request.note and { reason = request.note })
	Closing.setAside(ctx, r, run, 'review')
	extra.review = {
		step = request.step, run = run.id, note = request.note, assignee = request.assignee, requestedBy = request.actor, requestedAt = ctx.now,
	}
	Raise.about(ctx, r, 'review', request.note)
	return {}
end)
