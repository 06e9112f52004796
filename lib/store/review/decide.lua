-- A person's decision on a resource that waits for one.
-- In: id, version, decision, comment, value. Also refuses: notInReview, conflict.
local Attempts = require('resources/modules/attempts')
local Audit = require('access/modules/audit')
local Context = require('core/modules/context')
local Fields = require('resources/modules/fields')
local Override = require('resources/modules/override')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r)
	local extra, review, actor = r.extra, r.extra.review, request.actor
	if extra.aside ~= 'review' then
		Context.refuse('notInReview', { id = r.id, decision = review and review.decision, by = review and review.by })
	end
	Fields.requireVersion(r, request.version)
	local corrects = Fields.isNewValue(ctx, r, request)
	Records.change(ctx, r, request.decision, actor, { reason = request.comment, fields = corrects and { 'value' } or nil })
	if corrects then
		Record.noteRewritten(r, extra)
		Fields.set(ctx, r, { value = request.value })
		-- Earlier approvals were of another value.
		extra.approved = nil
	end
	Override.revokeAll(ctx, r, actor)
	review.decision, review.by, review.decidedAt, review.comment = request.decision, actor, ctx.now, request.comment
	if request.decision == 'approved' then
		r.status, extra.aside, extra.approved = 'new', nil, extra.approved or {}
		extra.approved[review.step] = review
	else
		Attempts.finish(ctx, r, actor, nil, 'Rejected by ' .. cjson.decode(actor)[2] .. (request.comment and ': ' .. request.comment or ''), 'business')
	end
	Audit.addForResources(ctx, request, r.queue, 'resources.' .. request.decision, { ids = { r.id }, fields = corrects and { 'value' } or nil })
	Override.endEmptiedRuns(ctx)
end)
