local Context = require('core/modules/context')
local Copies = require('resources/modules/copies')
local Family = require('family/modules/family')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Raise = require('events/modules/raise')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Reuse = require('resources/modules/reuse')

local Reopen = {}

-- The resource that has taken over a finished one's reference. One that it was added after does not count.
function Reopen.successorOf(r)
	local id = not Record.isOpen(r) and r.reference ~= '' and redis.call('HGET', r.queue.keys.references, r.reference)
	if not id or id == r.id then
		return nil
	end
	local isEarlier = (r.extra.shares or r.extra.follows) and Record.isOlder(id, r.id)
	return not isEarlier and id
end

function Reopen.requireReferenceFree(r)
	local other = Reopen.successorOf(r)
	if other then
		Context.refuse('referenceReused', { id = r.id, other = other })
	end
end

-- The newer resource of its group that has been handed out in its place, or since it failed.
function Reopen.newerOf(r)
	return r.extra.supersededBy or r.extra.overtakenBy
end

-- Call it before anything that would have the resource worked on.
function Reopen.requireNotSuperseded(r)
	if Reopen.newerOf(r) then
		Context.refuse('superseded', { id = r.id, other = Reopen.newerOf(r) })
	end
end

function Reopen.keyOfFailedWith(queue, latestId)
	return Keys.place(queue, 'failed', Layout.failedWithTag .. latestId)
end

-- Makes a finished resource new, with all its attempts. Those that failed with it follow; see inbox.lua.
function Reopen.reopen(ctx, r)
	local extra, queueKeys = r.extra, r.queue.keys
	extra.copyTo = nil
	Copies.make(ctx, r)
	if extra.member then
		Family.uncount(ctx, r)
	end
	if r.status == 'completed' then
		redis.call('HDEL', queueKeys.results, r.id)
	end
	if r.reference ~= '' then
		local holderId = redis.call('HGET', queueKeys.references, r.reference)
		if holderId and holderId ~= r.id then
			Reuse.share(ctx, holderId, r)
		end
		redis.call('HSET', queueKeys.references, r.reference, r.id)
	end
	r.status, r.attempt, extra.reason, extra.handOffs, extra.blocked = 'new', '1', nil, nil, extra.group and true
	extra.failure, extra.split, extra.endedWith, extra.awaits = nil, nil, nil, extra.shares and true
	extra.review = extra.review and extra.approved and extra.approved[extra.review.step]
	if extra.earlier then
		extra.earlier.finishedAt = nil
	end
	if extra.group and redis.call('EXISTS', Reopen.keyOfFailedWith(r.queue, r.id)) == 1 then
		Queues.addToInbox(ctx, r.queue, { bringBackWith = r.id })
	end
	Raise.ifLate(ctx, r)
	Records.refillAttempts(r)
	-- Otherwise it would only expire again.
	if extra.expiresAt and extra.expiresAt <= ctx.now then
		extra.expiresAt = nil
	end
end

return Reopen
