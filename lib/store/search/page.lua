-- Replies with the next resources by rank from some indexes.
-- In: sources [{ place, tag, min, max }], after, offset, limit, reverse, withValues. Out: { more, archived }.
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Ranked = require('search/modules/ranked')
local Records = require('core/modules/records')
local Schedule = require('archive/modules/schedule')

local LOWEST_RANK = -Layout.maxPriority * Layout.ranksPerPriority

local function countBetween(sources, low, high)
	local count = 0
	for _, source in ipairs(sources) do
		count = count + redis.call('ZCOUNT', source.key, math.max(low, source.min), math.min(high, source.max))
	end
	return count
end

-- The rank of the resource `offset` places on. Halving makes the last page as quick as the first.
local function rankAtOffset(sources, after, offset, reverse)
	local direction = reverse and -1 or 1
	local start = tonumber(after) or (reverse and Layout.ranksPerPriority or LOWEST_RANK)
	local near, far = start, reverse and LOWEST_RANK or Layout.ranksPerPriority
	while (far - near) * direction > 1 do
		local middle = near + direction * math.floor(math.abs(far - near) / 2)
		local first = start + direction
		if countBetween(sources, math.min(first, middle), math.max(first, middle)) >= offset then
			far = middle
		else
			near = middle
		end
	end
	return string.format('%d', far)
end

return Queues.script(function(ctx, request, queue)
	local sources, after = {}, request.after
	for _, source in ipairs(request.sources) do
		source.key = Keys.place(queue, source.place, source.tag)
		sources[#sources + 1] = redis.call('EXISTS', source.key) == 1 and source or nil
	end
	if (request.offset or 0) > 0 then
		after = rankAtOffset(sources, after, request.offset, request.reverse)
	end

	local ids, more = Ranked.next(sources, after, request.limit, request.reverse)
	local read = 0
	for position, r in Records.each(ctx, queue, ids) do
		read = position
		ctx:addToReply(r, request.withValues and 'results' or nil)
	end
	return { more = more or read < #ids, archived = Schedule.archivedIn(queue) }
end)
