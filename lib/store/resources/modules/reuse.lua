-- What an item does when its reference is in use, if it is not simply skipped.
local Add = require('resources/modules/add')
local Bursts = require('groups/modules/bursts')
local Raise = require('events/modules/raise')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Writes = require('core/modules/writes')

local Reuse = {}

-- What ties a resource to others and to its borrower, and is no part of the data that a replacement brings.
local KEPT = { 'shares', 'awaits', 'revoked', 'retriedBy', 'ticket', 'leads', 'read', 'write', 'freed', 'touched', 'tried' }

-- A run that has read it, even with no lock, could go on to close data that it has never seen.
local function isWaiting(r)
	return r.status == 'new' and not (r.extra.read or r.extra.write or r.extra.touched)
end

-- Returns 'replaced', 'followUp', 'added', or nil to skip the item. `holder` has the reference.
-- A child counts for one parent only, so one child never replaces another. One that is lent never
-- finishes, so a follow-up would wait for ever.
function Reuse.choose(holder, rare, isChild)
	if rare.ifExists and not Record.isOpen(holder) then
		return 'added'
	elseif rare.ifExists == 'replace' then
		local isReplaceable = holder.queue.state.reusable or (isWaiting(holder) and not (isChild and holder.extra.member))
		return isReplaceable and 'replaced' or 'followUp'
	end
	local cameTogether = rare.extra and rare.extra.shares and rare.extra.shares == holder.extra.shares
	return cameTogether and 'added' or nil
end

-- Makes `r` one of those that share the holder's reference. The commit settles the rest.
function Reuse.share(ctx, holderId, r)
	local holder = Records.load(r.queue, holderId)
	if holder then
		Records.edit(ctx, holder)
		holder.extra.shares = holder.extra.shares or true
	else
		-- It is in the archive.
		Writes.buffer(ctx.additions, 'ZADD', r.queue.keys.shared, '0', Record.sharedMember(r.reference, holderId))
	end
	r.extra.shares, r.extra.awaits = r.extra.shares or true, Record.isOpen(r) or nil
end

-- It keeps its ID and its place in the order of arrival, and starts afresh in all else.
function Reuse.replace(ctx, r, actor, priority, extra, value, files)
	local old, queueKeys = r.extra, r.queue.keys
	Records.change(ctx, r, 'replaced', actor)
	for _, field in ipairs(KEPT) do
		extra[field] = old[field]
	end
	if old.member then
		extra.parent, extra.member = old.parent, old.member
	end
	extra.blocked = extra.group and (extra.group ~= old.group or old.blocked)
	r.extra, r.attempt, r.rank = extra, '1', Add.rankOf(Record.arrivalOf(r), priority or 0)
	Record.noteRewritten(r, old)
	Records.refillAttempts(r)
	if old.files and not files then
		Writes.buffer(ctx.removals, 'HDEL', queueKeys.files, r.id)
	end
	if extra.group then
		local newest = Bursts.newestIn(r.queue, extra.group) or r
		Records.edit(ctx, newest)
		newest.extra.arrivedAt, extra.arrivedAt = ctx.now, ctx.now
	end
	if extra.dueBy ~= old.dueBy then
		Raise.ifLate(ctx, r)
	end
	Add.storePayloads(ctx, r, value, files)
end

return Reuse
