-- Keeps why attempts failed, in bounded memory. The latest are listed one by one in `failures`. Older
-- ones are folded into `reasons`, which has a tally for each span of time; ../reasons.ts reads both.
local Layout = require('core/modules/layout')

local Reasons = {}

local MAX_LISTED, FOLDED_AT_ONCE = 1000, 250
local MAX_KEPT, MAX_KEPT_BYTES = 20, 3000

local function commonest(counts)
	local reasons, kept, bytes = {}, {}, 0
	for reason in pairs(counts) do
		reasons[#reasons + 1] = reason
	end
	table.sort(reasons, function(a, b)
		return counts[a] > counts[b]
	end)
	for position = 1, math.min(#reasons, MAX_KEPT) do
		local reason = reasons[position]
		kept[reason], bytes = counts[reason], bytes + #reason
		if bytes >= MAX_KEPT_BYTES then
			break
		end
	end
	return kept
end

-- What is being added is always kept, or a new reason could never catch up with the old ones.
local function addTally(ctx, key, added)
	local score = string.format('%d', added.score)
	local stored = redis.call('ZRANGEBYSCORE', key, score, score)[1]
	local before = stored and cjson.decode(stored) or { total = 0, counts = {} }
	local counts = commonest(before.counts)
	for reason, count in pairs(added.counts) do
		counts[reason] = (before.counts[reason] or 0) + count
	end
	if stored then
		redis.call('ZREM', key, stored)
	end
	redis.call('ZADD', key, score, cjson.encode({ score = score, total = before.total + added.total, counts = counts }))
	ctx.budget = ctx.budget - 1
end

local function foldOldest(ctx, queue)
	local minutes, reasons, counts = {}, {}, {}
	for position, failure in ipairs(redis.call('LRANGE', queue.keys.failures, -FOLDED_AT_ONCE, -1)) do
		local space = string.find(failure, ' ', 1, true)
		local reason = string.sub(failure, space + 1)
		minutes[position], reasons[position] = math.floor(string.sub(failure, 1, space - 1) / 60000), reason
		counts[reason] = (counts[reason] or 0) + 1
		ctx.budget = ctx.budget - #failure / ctx.BYTES_PER_UNIT
	end
	redis.call('LTRIM', queue.keys.failures, 0, -FOLDED_AT_ONCE - 1)
	-- Judged over all of them, because within one span a common reason may be as rare as any other.
	local common = commonest(counts)

	for _, tier in ipairs(Layout.reasonTiers) do
		local oldest, tallies = math.floor(ctx.now / 60000) - tier.keptMinutes, {}
		for position, minute in ipairs(minutes) do
			if minute >= oldest then
				local score, reason = tier.firstScore + minute - minute % tier.minutes, reasons[position]
				local tally = tallies[score] or { score = score, total = 0, counts = {} }
				tallies[score], tally.total = tally, tally.total + 1
				tally.counts[reason] = common[reason] and (tally.counts[reason] or 0) + 1
			end
		end
		for _, tally in pairs(tallies) do
			addTally(ctx, queue.keys.reasons, tally)
		end
		redis.call('ZREMRANGEBYSCORE', queue.keys.reasons, string.format('%d', tier.firstScore), string.format('(%d', tier.firstScore + oldest))
	end
end

function Reasons.note(ctx, queue, reason)
	if redis.call('LPUSH', queue.keys.failures, ctx.nowText .. ' ' .. reason) > MAX_LISTED then
		foldOldest(ctx, queue)
	end
end

return Reasons
