-- The queues in which the archive's job has something to do. With `attach`, a namespace that has no archive gets this one.
-- In: attach { id, source, replaces }, all (every queue, due or not), done (a deleted queue whose rows are gone).
-- Out: { archive, queueCount, queues [{ id, createdAt, name }] }. A deleted queue has no name.
local Audit = require('access/modules/audit')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')
local Schedule = require('archive/modules/schedule')

local PAGE = 50

local function allQueues(ctx)
	local queues = {}
	for position, id in ipairs(redis.call('HKEYS', ctx.keys.titles)) do
		queues[position] = Queues.open(ctx, id)
	end
	return queues
end

local function attach(ctx, archive)
	local stored = archive.id .. ' ' .. archive.source
	redis.call('HSET', ctx.keys.catalog, 'archive', stored)
	Audit.add(ctx, Layout.system, 'archive.attach', '', '{}')
	for _, queue in ipairs(allQueues(ctx)) do
		redis.call('ZADD', ctx.keys.archiveDue, '0', Schedule.memberOf(queue))
	end
	return stored
end

return function(ctx, request)
	local archive, queueCount = unpack(redis.call('HMGET', ctx.keys.catalog, 'archive', 'queueCount'))
	if request.attach and (not archive or request.attach.replaces) then
		archive = attach(ctx, request.attach)
	end
	if request.done then
		redis.call('ZREM', ctx.keys.archiveDue, request.done)
	end
	local members, due = request.all and {} or redis.call('ZRANGEBYSCORE', ctx.keys.archiveDue, '-inf', ctx.nowText, 'LIMIT', 0, PAGE), {}
	for position, queue in ipairs(request.all and allQueues(ctx) or {}) do
		members[position] = Schedule.memberOf(queue)
	end
	for _, member in ipairs(members) do
		local id, createdAt = string.match(member, '(%S+) (%d+)')
		local queue = Queues.open(ctx, id)
		if queue and queue.state.eventsFor then
			redis.call('ZREM', ctx.keys.archiveDue, member)
		else
			due[#due + 1] = { id = id, createdAt = tonumber(createdAt), name = queue and redis.call('HGET', ctx.keys.titles, id) or nil }
		end
	end
	return { archive = archive or nil, queueCount = tonumber(queueCount) or 0, queues = due }
end
