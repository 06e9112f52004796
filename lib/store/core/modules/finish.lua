-- Makes a resource completed or failed, with all that follows for its parent and for those who listen.
local Copies = require('resources/modules/copies')
local Edit = require('core/modules/edit')
local Family = require('family/modules/family')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Raise = require('events/modules/raise')
local Reasons = require('queues/modules/reasons')

local Finish = {}

-- For a record that is being edited. With no reason it is completed. `kind` is a FailureKind.
function Finish.mark(ctx, r, reason, kind)
	local queue, extra, status = r.queue, r.extra, reason and 'failed' or 'completed'
	queue.state[status] = queue.state[status] + 1
	r.status, r.taker, r.since = status, '', ctx.nowText
	if next(extra) then
		for field in pairs(extra) do
			extra[field] = Layout.lasting[field] and extra[field] or nil
		end
		extra.wasLatest = reason and extra.wasLatest
		extra.review = extra.review and extra.review.decision and extra.review
	end
	if reason then
		extra.reason, extra.failure = reason, kind
		if r.reference ~= '' and not extra.shares then
			redis.call('HDEL', queue.keys.references, r.reference)
		end
	end
	if queue.state.listeners then
		Raise.about(ctx, r, status, reason)
	end
	if extra.member then
		Finish.countChild(ctx, r, status)
	end
end

-- What the queue decides by itself. `note` explains a completion.
function Finish.byQueue(ctx, r, reason, kind, note)
	Edit.change(ctx, r, reason and 'failed' or 'completed', Layout.system, (reason or note) and { reason = reason or note })
	Finish.mark(ctx, r, reason, kind)
end

-- Ends a parent whose children have decided its outcome, and makes its follow-up. Their failure is no
-- system failure of its own, or putting those back would split it a second time.
function Finish.joinIfDecided(ctx, parent)
	local split = parent.extra.split
	if parent.extra.aside ~= 'children' or not Family.isDecided(split) then
		return
	end
	local target = split.next and Queues.find(ctx, split.next.key)
	local reason = split.failed > 0 and string.format('%d of its %d children failed', split.failed, split.total) or nil
	if split.next and (not target or target.state.reusable) then
		local fate = target and 'has been made reusable' or 'no longer exists'
		reason, target = (reason or 'Its children are done') .. ', and the queue "' .. split.next.name .. '" for its follow-up ' .. fate, nil
	end
	Family.failUnstarted(ctx, parent)
	Finish.byQueue(ctx, parent, reason, 'business')
	if reason then
		Reasons.note(ctx, parent.queue, split.failed > 0 and 'Children failed' or reason)
		Copies.owe(ctx, parent, Layout.system)
	end
	if target then
		Copies.followUp(ctx, parent, target, Family.countsOf(split))
	end
end

-- `outcome` is 'completed', 'failed' or 'skipped'.
function Finish.countChildren(ctx, parentId, token, outcome, count)
	local parent = Family.count(ctx, parentId, token, outcome, count)
	if parent then
		Finish.joinIfDecided(ctx, parent)
	end
end

function Finish.countChild(ctx, r, outcome)
	Family.noteOpen(r.queue, r.extra.parent, r.extra.member, -1)
	Finish.countChildren(ctx, r.extra.parent, r.extra.member, outcome, 1)
end

return Finish
