-- Named slots. A claim is a run's slot of a name, or its place in the line for one:
--   id, actor, since, slots     `slots` is the most holders that it allows
--   branches    of a holder: the parts of the run that have acquired it, each within the one before
--   branch, ticket, lapsesAt    of a waiter: who waits, its place, and when it counts as gone
-- A branch is a path such as `7/9/`, and the run itself is ''. The keys are in core/modules/keys.lua.
local Claims = {}

local PAGE, BYTES_PER_UNIT = 25, 1024

function Claims.key(ctx, kind, name)
	return ctx.prefix .. 'slots:' .. kind .. (name and ':' .. name or '')
end

function Claims.memberOf(runId, claim)
	return runId .. ' ' .. claim.id
end

function Claims.isWithin(branch, outer)
	return string.sub(branch, 1, #outer) == outer
end

function Claims.load(ctx, runId, name)
	local stored = redis.call('HGET', Claims.key(ctx, 'of', runId), name) or '[]'
	ctx.budget = ctx.budget - #stored / BYTES_PER_UNIT
	return cjson.decode(stored)
end

function Claims.save(ctx, runId, name, claims)
	if claims[1] then
		redis.call('HSET', Claims.key(ctx, 'of', runId), name, cjson.encode(claims))
	else
		redis.call('HDEL', Claims.key(ctx, 'of', runId), name)
	end
end

-- The claim that a member of `holders` or `line` stands for, its run's ID, and all that run's claims on the name.
local function find(ctx, name, member, loaded)
	local runId, id = string.match(member, '^(.*) (%S+)$')
	local claims = loaded[runId] or Claims.load(ctx, runId, name)
	loaded[runId] = claims
	for _, claim in ipairs(claims) do
		if claim.id == id then
			return claim, runId, claims
		end
	end
end

-- The first claims of `holders` or `line`, each with its `run`.
function Claims.first(ctx, kind, name, count)
	local found, loaded = {}, {}
	for position, member in ipairs(redis.call('ZRANGE', Claims.key(ctx, kind, name), 0, count - 1)) do
		local claim, runId = find(ctx, name, member, loaded)
		found[position], claim.run = claim, runId
	end
	return found
end

local function unlist(ctx, runId, name, claim)
	redis.call('ZREM', Claims.key(ctx, claim.branches and 'holders' or 'line', name), Claims.memberOf(runId, claim))
end

-- The caller saves `claims`.
function Claims.remove(ctx, runId, name, claims, claim)
	unlist(ctx, runId, name, claim)
	for position = #claims, 1, -1 do
		if claims[position] == claim then
			table.remove(claims, position)
		end
	end
end

-- Whether one more holder would be too many for one that allows `slots`, or for any that holds it now.
function Claims.isFull(ctx, name, slots)
	local holders = Claims.key(ctx, 'holders', name)
	local fewest = tonumber(redis.call('ZRANGE', holders, 0, 0, 'WITHSCORES')[2]) or slots
	return redis.call('ZCARD', holders) >= math.min(slots, fewest)
end

-- The first in line and its run's ID, once a page of those ahead that have stopped asking is gone.
function Claims.head(ctx, name)
	local loaded = {}
	for dropped = 0, PAGE do
		local member = redis.call('ZRANGE', Claims.key(ctx, 'line', name), 0, 0)[1]
		if not member then
			return nil
		end
		local claim, runId, claims = find(ctx, name, member, loaded)
		if claim.lapsesAt > ctx.now or dropped == PAGE then
			return claim, runId
		end
		Claims.remove(ctx, runId, name, claims, claim)
		Claims.save(ctx, runId, name, claims)
		ctx.budget = ctx.budget - 1
	end
end

function Claims.wake(ctx, runId)
	ctx:publish('slots:' .. runId)
end

-- Call it after a change is saved. It wakes the one whose turn has come, or forgets an unused name.
function Claims.passOn(ctx, name)
	local head, runId = Claims.head(ctx, name)
	if head and not Claims.isFull(ctx, name, head.slots) then
		Claims.wake(ctx, runId)
	elseif not head and redis.call('EXISTS', Claims.key(ctx, 'holders', name)) == 0 then
		redis.call('HDEL', Claims.key(ctx, 'names'), name)
	end
end

-- Saves a run's claims on a name, and tells whoever may go on because of the change.
function Claims.commit(ctx, runId, name, claims)
	Claims.save(ctx, runId, name, claims)
	for _, claim in ipairs(claims) do
		if not claim.branches then
			Claims.wake(ctx, runId)
			break
		end
	end
	Claims.passOn(ctx, name)
end

-- Takes away what a run holds and awaits. False if the budget was used up first.
function Claims.dropAll(ctx, runId)
	for position, name in ipairs(redis.call('HKEYS', Claims.key(ctx, 'of', runId))) do
		if position > 1 and ctx:isOverBudget() then
			return false
		end
		for _, claim in ipairs(Claims.load(ctx, runId, name)) do
			unlist(ctx, runId, name, claim)
			ctx.budget = ctx.budget - 2
		end
		Claims.commit(ctx, runId, name, {})
	end
	return true
end

return Claims
