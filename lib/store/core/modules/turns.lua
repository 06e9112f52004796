-- Whose turn it is within a group, and among the resources that share a reference. Each commit settles
-- those that it has touched. records.lua passes itself in, since it requires this module.
local Record = require('core/modules/record')

local Turns = {}

local function firstUnder(queue, key, prefix)
	local member = redis.call('ZRANGEBYLEX', key, '[' .. prefix .. '\0', '(' .. prefix .. '\1', 'LIMIT', '0', '1')[1]
	return member and Record.idAtEndOf(queue, member)
end

-- A group's turn goes to its oldest open resource, but is never taken out of a run's hands.
local function passInGroup(ctx, Records, queue, group)
	local oldestId = firstUnder(queue, queue.keys.groups, group)
	if not oldestId then
		return redis.call('HDEL', queue.keys.turns, group)
	end
	local oldest = Records.load(queue, oldestId)
	if not oldest.extra.blocked then
		return
	end
	local currentId = redis.call('HGET', queue.keys.turns, group)
	local current = currentId and Records.load(queue, currentId)
	if current and Record.isOpen(current) and not current.extra.blocked and current.extra.group == group then
		if Record.isInHands(current) then
			return
		end
		Records.edit(ctx, current)
		current.extra.blocked = true
	end
	Records.edit(ctx, oldest)
	oldest.extra.blocked = nil
	redis.call('HSET', queue.keys.turns, group, oldest.id)
end

-- The oldest open one has the turn. The newest open one, or else the newest completed, has the reference.
local function passInReference(ctx, Records, queue, reference)
	local newest = redis.call('ZREVRANGEBYLEX', queue.keys.shared, '(' .. reference .. '\1', '[' .. reference .. '\0', 'LIMIT', '0', '1')[1]
	if not newest then
		return redis.call('HDEL', queue.keys.references, reference)
	end
	redis.call('HSET', queue.keys.references, reference, Record.idAtEndOf(queue, newest))
	local oldestId = firstUnder(queue, queue.keys.shared, reference .. '\0open')
	local oldest = oldestId and Records.load(queue, oldestId)
	if oldest and oldest.extra.awaits then
		Records.edit(ctx, oldest)
		oldest.extra.awaits = nil
	end
end

local function passEach(ctx, Records, touched, pass)
	for queue, names in pairs(touched) do
		for name in pairs(names) do
			pass(ctx, Records, queue, name)
		end
	end
end

function Turns.pass(ctx, Records)
	local groups, references = ctx.dirtyGroups, ctx.dirtyReferences
	ctx.dirtyGroups, ctx.dirtyReferences = {}, {}
	passEach(ctx, Records, groups, passInGroup)
	passEach(ctx, Records, references, passInReference)
end

return Turns
