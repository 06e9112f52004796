local Copies = require('resources/modules/copies')
local Finish = require('core/modules/finish')
local Locks = require('resources/modules/locks')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Schedule = require('archive/modules/schedule')
local Writes = require('core/modules/writes')

local Remove = {}

-- Takes the resource out of Redis, but for what blocks its reference.
function Remove.unlink(ctx, r)
	local queueKeys, id = r.queue.keys, r.id
	Records.edit(ctx, r)
	r.queue.records[id] = false
	for _, name in ipairs({ 'records', 'values', 'results', r.extra.files and 'files' }) do
		Writes.buffer(ctx.removals, 'HDEL', queueKeys[name], id)
	end
	if r.reference ~= '' then
		Writes.buffer(ctx.removals, 'ZREM', queueKeys.byReference, r.reference .. '\0' .. id)
	end
end

-- An open child counts for its parent as `outcome`, by default as skipped.
function Remove.remove(ctx, r, outcome)
	local queue = r.queue
	-- The copy takes the memory that this frees.
	if Copies.make(ctx, r) then
		ctx:commit()
	end
	Remove.unlink(ctx, r)
	if r.reference ~= '' and r.status ~= 'failed' and not r.extra.shares then
		Writes.buffer(ctx.removals, 'HDEL', queue.keys.references, r.reference)
	end
	-- A Redis that has lost writes does not know of every row.
	if queue.state.archive then
		Schedule.shadow(ctx, queue, r.id)
	end
	if r.extra.member and Record.isOpen(r) then
		Finish.countChild(ctx, r, outcome or 'skipped')
	end
end

-- The kind of lock that keeps the caller from deleting the resource, if there is one. Nobody
-- deletes what is in another run's hands; `overriding` passes over every other lock.
function Remove.lockAgainstDelete(r, request, overriding)
	for _, kind in ipairs({ 'write', 'read' }) do
		local inHands = not r.extra[kind] or Record.runOfLock(r.extra[kind])
		if Locks.isLockedAgainst(r, kind, request) and (inHands or (kind == 'write' and not overriding)) then
			return kind
		end
	end
	return r.taker ~= '' and r.taker ~= request.owner and 'write' or nil
end

return Remove
