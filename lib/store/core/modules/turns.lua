-- Whose turn it is within a group, and among the resources that share a reference. Each commit settles
-- those that it has touched. records.lua passes itself in, since it requires this module.
local Record = require('core/modules/record')
local Rotation = require('groups/modules/rotation')
local settleGroup = require('groups/modules/settle')

local Turns = {}

-- Called before a record of a group, or of a queue that rotates, is indexed.
function Turns.prepare(r)
	if not Record.isOpen(r) then
		return
	end
	local extra, isFree = r.extra, Record.isFree(r)
	if extra.group and not isFree then
		extra.blocked = extra.blocked or not Record.isInHands(r) or nil
	elseif extra.group and not r.mayBeReady then
		-- Only settle.lua makes one of a group ready.
		extra.blocked = true
	end
	Rotation.place(r, isFree and not extra.blocked)
end

-- The oldest open one has the turn. The newest open one, or else the newest completed, has the reference.
local function passInReference(ctx, Records, queue, reference)
	local newest = redis.call('ZREVRANGEBYLEX', queue.keys.shared, '(' .. reference .. '\1', '[' .. reference .. '\0', 'LIMIT', '0', '1')[1]
	if not newest then
		return redis.call('HDEL', queue.keys.references, reference)
	end
	redis.call('HSET', queue.keys.references, reference, Record.idAtEndOf(queue, newest))
	local first = redis.call('ZRANGEBYLEX', queue.keys.shared, '[' .. reference .. '\0open\0', '(' .. reference .. '\1', 'LIMIT', '0', '1')[1]
	local oldest = first and Records.load(queue, Record.idAtEndOf(queue, first))
	if oldest and oldest.extra.awaits then
		Records.edit(ctx, oldest)
		oldest.extra.awaits = nil
	end
end

Turns.passInReference = passInReference

local function passEach(ctx, Records, touched, pass, round)
	for queue, names in pairs(touched) do
		for _, name in ipairs(names) do
			pass(ctx, Records, queue, name, round)
		end
	end
end

function Turns.passInReferences(ctx, Records)
	passEach(ctx, Records, ctx.dirtyReferences, passInReference)
end

function Turns.passInGroups(ctx, Records, round)
	local groups = ctx.dirtyGroups
	ctx.dirtyGroups = {}
	passEach(ctx, Records, groups, settleGroup, round)
end

return Turns
