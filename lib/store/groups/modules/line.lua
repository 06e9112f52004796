-- The open resources of one group, by stage and arrival, as of the last commit. One read of its first
-- few answers most questions. The functions that take `line` are its methods.
local Layout = require('core/modules/layout')
local Record = require('core/modules/record')

local STAGES, SAMPLE = Layout.groupStages, 4
local SAMPLE_TEXT = SAMPLE .. ''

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

local function idIn(line, member)
	return line.queue.id .. '-' .. string.match(member, '^0*(.*)', #line.group + 4)
end

function Line.read(queue, group)
	local members = redis.call('ZRANGEBYLEX', queue.keys.groups, '[' .. group .. '\0', '(' .. group .. '\1', 'LIMIT', '0', SAMPLE_TEXT)
	-- The stages before `cutAt` are known in full.
	local cutAt = members[SAMPLE] and string.byte(members[SAMPLE], #group + 2) - 48 or math.huge
	-- For each stage, how many of the sample are in it or before it.
	local line = setmetatable({ 0, 0, 0, 0, 0, queue = queue, group = group, members = members, cutAt = cutAt }, Line)
	for position = 1, #members do
		for stage = string.byte(members[position], #group + 2) - 48, STAGES.queued do
			line[stage] = position
		end
	end
	return line
end

local function bounds(line, stage)
	return '[' .. line.group .. MARKS[stage], '(' .. line.group .. MARKS[stage + 1]
end

local function range(line, command, count, from, to)
	local ids = redis.call(command, line.queue.keys.groups, from, to, 'LIMIT', 0, count)
	for position = 1, #ids do
		ids[position] = idIn(line, ids[position])
	end
	return ids
end

function Line.count(line, stage)
	return stage < line.cutAt and line[stage] - (line[stage - 1] or 0) or redis.call('ZLEXCOUNT', line.queue.keys.groups, bounds(line, stage))
end

-- The IDs of the oldest `count`.
function Line.oldest(line, stage, count)
	return count == 1 and { line:first(stage) } or range(line, 'ZRANGEBYLEX', count, bounds(line, stage))
end

-- The IDs of the newest `count`, newest first.
function Line.newest(line, stage, count)
	local from, to = bounds(line, stage)
	return range(line, 'ZREVRANGEBYLEX', count, to, from)
end

function Line.first(line, stage)
	local position = (line[stage - 1] or 0) + 1
	if position <= line[stage] then
		return idIn(line, line.members[position])
	end
	return stage > line.cutAt and range(line, 'ZRANGEBYLEX', 1, bounds(line, stage))[1] or nil
end

function Line.last(line, stage)
	if stage >= line.cutAt then
		return line:newest(stage, 1)[1]
	end
	return line[stage] > (line[stage - 1] or 0) and idIn(line, line.members[line[stage]]) or nil
end

-- The IDs of the oldest `count` that arrived after the record.
function Line.after(line, stage, r, count)
	return range(line, 'ZRANGEBYLEX', count, '(' .. line.group .. MARKS[stage] .. Record.sortableId(r), select(2, bounds(line, stage)))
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
