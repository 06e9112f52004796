-- After an approval the work starts again from its beginning, so a Modify that comes before the review
-- comes again. `extra.approved` has each approved step's review, with `passedBy`, the take that last passed it.
local Fields = require('resources/modules/fields')
local Indexes = require('core/modules/indexes')
local Records = require('core/modules/records')

local Approvals = {}

local function takeOf(r, run)
	return run.id .. ' ' .. r.since
end

local function isAhead(r, run, step)
	local review = r.extra.approved[step]
	return review and review.passedBy ~= takeOf(r, run)
end

-- False if the step has no approval. Otherwise the resource shows that step's decision from here on.
function Approvals.pass(ctx, r, run, step)
	local review = r.extra.approved and r.extra.approved[step]
	if not review then
		return false
	end
	Records.edit(ctx, r)
	r.extra.review, review.passedBy = review, takeOf(r, run)
	return true
end

-- Whether one of the steps is approved, and the run has yet to pass it. `steps` is a list, or 'any'.
function Approvals.anyAhead(r, run, steps)
	local wanted = steps ~= 'any' and Indexes.setOf(steps)
	for step in pairs(r.extra.approved or {}) do
		if (not wanted or wanted[step]) and isAhead(r, run, step) then
			return true
		end
	end
	return false
end

-- Call it before the request's value is stored. The steps ahead must not pass a value that nobody has seen.
function Approvals.voidAhead(ctx, r, run, request)
	if not r.extra.approved or not Fields.isNewValue(ctx, r, request) then
		return
	end
	for step in pairs(r.extra.approved) do
		if isAhead(r, run, step) then
			r.extra.approved[step] = nil
		end
	end
	r.extra.approved = next(r.extra.approved) and r.extra.approved or nil
end

return Approvals
