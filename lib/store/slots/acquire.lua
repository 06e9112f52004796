-- Gives a branch of a run a slot if it is its turn. Otherwise it stays in line for `stayMs`, or leaves.
-- In: name (in folded case), title, slots, branch, id, stayMs, ticket (from an earlier answer).
-- Out: { acquired, repeated }, { ticket, recheckAt } or { holders, holderCount }.
-- Refuses: runEnded, fewerSlots, tooManySlotNames, tooManyBranches.
local Claims = require('slots/modules/claims')
local Context = require('core/modules/context')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Runs = require('runs/modules/runs')
local Times = require('core/modules/times')

local HOLDERS_NAMED = 10

-- The branch's place in line, and the slot that it can use without one: its own, or else one that a
-- branch around it holds and has lent to no other.
local function findOwn(claims, branch)
	local waiting, usable
	for _, claim in ipairs(claims) do
		local user = claim.branches and claim.branches[#claim.branches]
		if claim.branch == branch then
			waiting = claim
		elseif user and Claims.isWithin(branch, user) and (not usable or #user > #usable.branches[#usable.branches]) then
			usable = claim
		end
		for _, holder in ipairs(claim.branches or {}) do
			if holder == branch then
				return nil, claim, true
			end
		end
	end
	return waiting, usable
end

local function nextTicket(ctx, line)
	local last = tonumber(redis.call('ZRANGE', line, -1, -1, 'WITHSCORES')[2]) or 0
	return string.format('%d', math.max(ctx.now * 1000, last + 1))
end

local function handle(ctx, request)
	local run, name, branch = Runs.calling(ctx, request), request.name, request.branch
	local head, headRun = Claims.head(ctx, name)
	local claims, line = Claims.load(ctx, run.id, name), Claims.key(ctx, 'line', name)
	local waiting, usable, isOwn = findOwn(claims, branch)
	if usable and request.slots < usable.slots then
		Context.refuse('fewerSlots', { name = request.title, held = usable.slots, asked = request.slots })
	elseif isOwn then
		return { acquired = true, repeated = true }
	elseif not claims[1] and redis.call('HLEN', Claims.key(ctx, 'of', run.id)) >= Layout.slotNames then
		Context.refuse('tooManySlotNames')
	elseif not waiting and not usable and #claims >= Layout.slotBranches then
		Context.refuse('tooManyBranches', { name = request.title })
	end

	-- One that was too slow to ask again comes back to its old place.
	local ticket = waiting and waiting.ticket or request.ticket or nextTicket(ctx, line)
	local isFirst = not head or tonumber(ticket) < tonumber(head.ticket) or (headRun == run.id and head.branch == branch)
	local isAdmitted = not usable and isFirst and not Claims.isFull(ctx, name, request.slots)
	local stays = not usable and not isAdmitted and request.stayMs
	if waiting and not stays then
		Claims.remove(ctx, run.id, name, claims, waiting)
		-- Other calls of the same branch may have shared the place.
		Claims.wake(ctx, run.id)
	end
	local claim = stays and waiting or { id = request.id, actor = request.actor, since = ctx.now, slots = request.slots }
	if (isAdmitted or stays) and claim ~= waiting then
		claims[#claims + 1], run.hasSlots = claim, true
		Runs.save(ctx, run)
		redis.call('HSETNX', Claims.key(ctx, 'names'), name, request.title)
	end

	if stays then
		claim.branch, claim.ticket, claim.lapsesAt = branch, ticket, math.max(claim.lapsesAt or 0, ctx.now + request.stayMs)
		redis.call('ZADD', line, ticket, Claims.memberOf(run.id, claim))
		Claims.save(ctx, run.id, name, claims)
		-- Those that were ahead of the first may only just have been found gone.
		if not isFirst and headRun ~= run.id then
			Claims.passOn(ctx, name)
		end
		local recheckAt = isFirst and Times.firstScore(ctx.keys.leases) or not isFirst and head.lapsesAt or nil
		return { ticket = ticket, recheckAt = recheckAt }
	elseif usable then
		table.insert(usable.branches, branch)
	elseif isAdmitted then
		claim.branches = { branch }
		redis.call('ZADD', Claims.key(ctx, 'holders', name), claim.slots, Claims.memberOf(run.id, claim))
	end
	Claims.commit(ctx, run.id, name, claims)
	if usable or isAdmitted then
		return { acquired = true }
	end
	return { holders = Claims.first(ctx, 'holders', name, HOLDERS_NAMED), holderCount = redis.call('ZCARD', Claims.key(ctx, 'holders', name)) }
end

return { findDue = Queues.findDue, handle = handle }
