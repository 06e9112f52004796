-- All that belongs to one call of a script, since modules keep no such state. The functions that take
-- `ctx` are its methods, as in `ctx:publish(topic)`.
local Keys = require('core/modules/keys')

-- Redis serves nobody else while a script runs, so a long loop stops when the call's budget is used
-- up. A unit is about the work of changing one plain resource, or of handling this many bytes.
local Context = { BYTES_PER_UNIT = 4096 }
local BUDGET = 500
-- How long runs get to renew their leases after Redis may have been away.
Context.GRACE_MS = 8000
Context.__index, Context.launchKey, Context.heldKey = Context, Keys.launch, Keys.held

function Context.new(keys, args)
	local clock, prefix = redis.call('TIME'), string.sub(keys[1], 1, -#'catalog' - 1)
	local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
	return setmetatable({
		args = args, blobBase = 5, prefix = prefix, keys = Keys.under(prefix), budget = BUDGET,
		now = now, nowText = string.format('%d', now), micros = clock[2],
		-- What has been loaded, by ID, and what the next commit must write.
		queues = {}, runs = {}, health = {},
		unsavedQueues = {}, unsavedRuns = {}, unsavedHealth = {}, dirtyRecords = {}, dirtyGroups = {}, dirtyReferences = {},
		events = {}, listenedQueues = {},
		-- Buffered writes; see writes.lua.
		removals = {}, additions = {},
	}, Context)
end

function Context.isOverBudget(ctx)
	return ctx.budget <= 0
end

-- A value, result or file of the current request.
function Context.blob(ctx, position)
	return ctx.args[ctx.blobBase + position]
end

-- Ends the request with a "no". It undoes nothing, so refuse before changing anything.
function Context.refuse(code, facts)
	facts = facts or {}
	facts.code = code
	error(facts)
end

function Context.publish(ctx, topic)
	redis.call('PUBLISH', ctx.keys.signals, topic)
end

-- A module sets its writer when it first has something to write. Records go first, because
-- indexing them changes their queue's counters.
local WRITERS = { 'writeRecords', 'writeRuns', 'writeHealth', 'writeQueues' }

function Context.commit(ctx)
	for position = 1, #WRITERS do
		local write = ctx[WRITERS[position]]
		if write then
			write(ctx)
		end
	end
end

-- Resources for the reply, all of one queue. `parts` is nil, 'values' or 'results' (with values).
function Context.addToReply(ctx, record, parts)
	local included = ctx.included or {}
	included[#included + 1], ctx.included, ctx.includedParts = record, included, parts
	ctx.budget = ctx.budget - (parts and record.extra.size or 0) / ctx.BYTES_PER_UNIT
end

return Context
