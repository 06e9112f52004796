-- The open resources of one group, by stage and arrival, as of the last commit. One read of its first
-- few answers most questions. The functions that take `line` are its methods.
local Layout = require('core/modules/layout')
local Record = require('core/modules/record')

local STAGES, SAMPLE = Layout.groupStages, 4
local NONE = {}

local Line = {}
Line.__index = Line

function Line.stageOf(r)
	local extra = r.extra
	if extra.supersededBy then
		return STAGES.superseded
	elseif Record.isFree(r) then
		return extra.blocked and STAGES.queued or STAGES.ready
	end
	return not extra.blocked and Record.isInHands(r) and STAGES.held or STAGES.waiting
end

local MARKS = { '\0001\0', '\0002\0', '\0003\0', '\0004\0', '\0005\0', '\0006\0' }

function Line.memberOf(r)
	return r.extra.group .. MARKS[Line.stageOf(r)] .. Record.sortableId(r)
end

-- Called before an open record of a group is changed. What it keeps for the whole group, which is the
-- place in the rotation and the ID of the latest, goes into `queue.legacies` for settle.lua to pass on.
function Line.noteEdit(r)
	local extra, queue = r.extra, r.queue
	r.mayBeReady = not extra.blocked and Record.isFree(r)
	if extra.leads or extra.supersededBy then
		queue.legacies = queue.legacies or {}
		local legacy = queue.legacies[extra.group] or {}
		legacy.ticket = extra.leads and extra.ticket or legacy.ticket
		legacy.latestId = Record.isOlder(legacy.latestId, extra.supersededBy) and extra.supersededBy or legacy.latestId or extra.supersededBy
		queue.legacies[extra.group] = legacy
	end
end

function Line.legacyOf(queue, group)
	return queue.legacies and queue.legacies[group]
end

function Line.read(queue, group)
	local members = redis.call('ZRANGEBYLEX', queue.keys.groups, '[' .. group .. '\0', '(' .. group .. '\1', 'LIMIT', '0', SAMPLE)
	-- The stages before `cutAt` are known in full.
	local line = setmetatable({ queue = queue, group = group, cutAt = math.huge }, Line)
	for position = 1, #members do
		local stage = string.byte(members[position], #group + 2) - 48
		local ids = line[stage] or {}
		line[stage], ids[#ids + 1] = ids, Record.idAtEndOf(queue, members[position])
		line.cutAt = position == SAMPLE and stage or line.cutAt
	end
	return line
end

local function bounds(line, stage)
	return '[' .. line.group .. MARKS[stage], '(' .. line.group .. MARKS[stage + 1]
end

local function range(line, command, from, to, count)
	local ids = redis.call(command, line.queue.keys.groups, from, to, 'LIMIT', 0, count)
	for position = 1, #ids do
		ids[position] = Record.idAtEndOf(line.queue, ids[position])
	end
	return ids
end

function Line.count(line, stage)
	return stage < line.cutAt and #(line[stage] or NONE) or redis.call('ZLEXCOUNT', line.queue.keys.groups, bounds(line, stage))
end

-- The IDs of the oldest `count`.
function Line.oldest(line, stage, count)
	local known = line[stage] or NONE
	if stage < line.cutAt or #known >= count then
		return #known <= count and known or { unpack(known, 1, count) }
	end
	local from, to = bounds(line, stage)
	return range(line, 'ZRANGEBYLEX', from, to, count)
end

-- The IDs of the newest `count`, newest first.
function Line.newest(line, stage, count)
	local known = line[stage] or NONE
	if stage < line.cutAt and #known <= 1 then
		return known
	end
	local from, to = bounds(line, stage)
	return range(line, 'ZREVRANGEBYLEX', to, from, count)
end

function Line.first(line, stage)
	return line[stage] and line[stage][1] or line:oldest(stage, 1)[1]
end

function Line.last(line, stage)
	return line:newest(stage, 1)[1]
end

-- The IDs of the oldest `count` that arrived after the record.
function Line.after(line, stage, r, count)
	return range(line, 'ZRANGEBYLEX', '(' .. line.group .. MARKS[stage] .. Record.sortableId(r), select(2, bounds(line, stage)), count)
end

-- The first group in text order from the bound on.
function Line.nextGroup(queue, bound)
	local member = redis.call('ZRANGEBYLEX', queue.keys.groups, bound, '+', 'LIMIT', 0, 1)[1]
	return member and string.match(member, '^%Z*')
end

-- The bound that passes over a group.
function Line.beyond(group)
	return '(' .. group .. '\1'
end

return Line
