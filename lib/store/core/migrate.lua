-- Does one page of bringing older data up to this version's format. Out: whether there is more.
--
-- The first page sets the new format, which shuts older versions out, and the catalog's `migration`,
-- which keeps this version waiting. That field is `<step> <position>`, and moves on in the same
-- atomic call as the page's work. So any host can do the next page, and any can die at any time.
local Layout = require('core/modules/layout')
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
