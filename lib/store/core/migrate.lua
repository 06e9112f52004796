-- Does one page of bringing older data up to this version's format. Out: whether there is more.
--
-- The first page sets the new format, which shuts older versions out, and the catalog's `migration`,
-- which keeps this version waiting. That field is `<step> <position>`, and moves on in the same
-- atomic call as the page's work. So any host can do the next page, and any can die at any time.
local Audit = require('access/modules/audit')
local Expiry = require('core/modules/expiry')
local FirstIdentities = require('launch/modules/first-identities')
local Layout = require('core/modules/layout')
local Line = require('groups/modules/line')
local Load = require('core/modules/load')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Revoked = require('access/modules/revoked')
local Settings = require('queues/modules/settings')
local Trash = require('maintenance/modules/trash')

local function unlinking(pattern)
	return function(ctx, position)
		return Trash.unlinkPage(ctx, pattern, position)
	end
end

local function renameStreaks(ctx, position)
	return Trash.scanPage(ctx, 'launch:workflow:*', position, function(keys)
		for _, key in ipairs(keys) do
			local streak = redis.call('HGET', key, 'spell')
			if streak then
				redis.call('HSET', key, 'streak', streak)
				redis.call('HDEL', key, 'spell')
			end
		end
	end)
end

local function takeOverExpiry(ctx, position)
	return Trash.scanPage(ctx, '*', position, function(keys)
		for _, key in ipairs(keys) do
			local leftMs = string.sub(key, #ctx.prefix + 1, #ctx.prefix + 5) ~= 'bull:' and redis.call('PTTL', key) or 0
			if leftMs > 0 then
				redis.call('PERSIST', key)
				Expiry.set(ctx, key, leftMs)
			end
		end
	end)
end

local function noteRevokedKeys(ctx, position)
	local entries = redis.call('XRANGE', ctx.keys.audit, position and '(' .. position or '-', '+', 'COUNT', 500)
	for _, entry in ipairs(entries) do
		if entry[2][4] == 'key.revoke' then
			Revoked.note(ctx, entry[2][8], string.match(entry[1], '%d+'))
		end
	end
	return entries[500] and entries[500][1]
end

-- The newest queue of each loop loses its failed queue. A position is how many queues are left.
local function breakLoops(ctx, position)
	local last = tonumber(position or redis.call('HGET', ctx.keys.catalog, 'queueCount') or 0)
	for number = last, math.max(last - 99, 1), -1 do
		local queue = Queues.open(ctx, 'Q' .. number)
		if queue and Settings.isLoop(ctx, queue.state.key, queue.state.failedQueue) then
			local about = string.gsub(redis.call('HGET', ctx.keys.about, queue.id), '^(.*,"failedQueue":)".*$', '%1null}')
			redis.call('HSET', ctx.keys.about, queue.id, about)
			Audit.add(ctx, Layout.system, 'queue.update', redis.call('HGET', ctx.keys.titles, queue.id), '{"failedQueue":null}')
			queue.state.failedQueue = nil
			Queues.save(ctx, queue)
		end
	end
	return last > 100 and tostring(last - 100) or nil
end

-- A position is how many of the queues' ready sets are left, and how much of the next has been read.
local function indexPrioritized(ctx, position)
	local left, read = string.match(position or '', '(%d+) (%d+)')
	left, read = tonumber(left) or 2 * (redis.call('HGET', ctx.keys.catalog, 'queueCount') or 0), tonumber(read) or 0
	local queue = Queues.open(ctx, 'Q' .. math.ceil(left / 2))
	local entries = queue and redis.call('ZRANGE', queue.keys[left % 2 == 0 and 'ready' or 'resumed'], read, read + 499, 'WITHSCORES') or {}
	for at = 1, #entries, 2 do
		if tonumber(entries[at + 1]) < Layout.highPriorityRank then
			redis.call('ZADD', queue.keys.prioritized, string.match(entries[at], '-(%d+)'), entries[at])
		end
	end
	if entries[1000] and tonumber(entries[1000]) < Layout.highPriorityRank then
		return left .. ' ' .. (read + 500)
	end
	return left > 1 and (left - 1) .. ' 0' or nil
end

-- Format 1 had no stages in `groups`, and a hash of turns. A position is how many queues are left,
-- and the last member that was read in the next.
local function stageGroups(ctx, position)
	local left, after = string.match(position or '', '^(%d+) (.*)$')
	left = tonumber(left or redis.call('HGET', ctx.keys.catalog, 'queueCount') or 0)
	local queue = Queues.open(ctx, 'Q' .. left)
	local members = queue and redis.call('ZRANGEBYLEX', queue.keys.groups, after or '-', '+', 'LIMIT', 0, 250) or {}
	for at, member in ipairs(members) do
		if not string.find(member, '%z%d%z') then
			local r = Load.one(queue, Record.idAtEndOf(queue, member))
			redis.call('ZREM', queue.keys.groups, member)
			redis.call('ZADD', queue.keys.groups, 0, Line.memberOf(r))
			ctx.budget = ctx.budget - #r.raw / Load.RECORD_BYTES_PER_UNIT
		end
		if at == 250 or ctx:isOverBudget() then
			return left .. ' (' .. member
		end
	end
	if queue then
		redis.call('UNLINK', queue.keys.turns)
	end
	return left > 1 and (left - 1) .. ' -' or nil
end

-- Add a step at the end. `format` is the first that does not need it. `run(ctx, position)` does a
-- bounded amount of work, and returns the position for its next page or nil.
local STEPS = {
	-- Format 1 had a BullMQ queue for each launching process.
	{ format = 2, run = unlinking('bull:launches-*') },
	{ format = 2, run = unlinking('launch:halts:*') },
	{ format = 2, run = renameStreaks },
	{ format = 2, run = function(ctx)
		redis.call('UNLINK', ctx:launchKey('hosts'), ctx.keys.aliases)
	end },
	{ format = 2, run = takeOverExpiry },
	{ format = 2, run = noteRevokedKeys },
	{ format = 2, run = breakLoops },
	{ format = 2, run = FirstIdentities.findOwners },
	{ format = 2, run = FirstIdentities.recountRuns },
	{ format = 2, run = FirstIdentities.finish },
	{ format = 2, run = indexPrioritized },
	{ format = 2, run = stageGroups },
}

local function firstStepAfter(format)
	for number, step in ipairs(STEPS) do
		if step.format > format then
			return number
		end
	end
end

return { isMigration = true, handle = function(ctx)
	local format, migration = unpack(redis.call('HMGET', ctx.keys.catalog, 'format', 'migration'))
	local number, position = string.match(migration or '', '^(%d+) (.*)$')
	number = tonumber(number) or (format and firstStepAfter(tonumber(format)))
	if not number then
		return false
	end
	position = STEPS[number].run(ctx, position ~= '' and position or nil)
	number = position and number or number + 1
	redis.call('HSET', ctx.keys.catalog, 'format', Layout.format, 'migration', number .. ' ' .. (position or ''))
	if not STEPS[number] then
		redis.call('HDEL', ctx.keys.catalog, 'migration')
	end
	return STEPS[number] ~= nil
end }
