-- Makes a resource's children and sets it aside, in one step. With `parent`, the items of one, it makes that too.
-- In: id or parent and repeatKey; handOff, total, queues (names), next { key, name }, failFast.
-- Out: { repeated, duplicate, staged }, and the parent. Refuses as close.lua does, and: alreadySplit, superseded, neverFinishes.
local Closing = require('resources/modules/closing')
local Context = require('core/modules/context')
local Finish = require('core/modules/finish')
local Inbox = require('resources/modules/inbox')
local Items = require('resources/modules/items')
local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')

-- Returns the IDs of the children's queues.
local function requireTargets(ctx, request, queue)
	local ids, all = {}, { queue }
	Inbox.requireRoom(ctx, request.handOff)
	for _, target in ipairs(request.handOff.targets) do
		if not ids[target.queue] then
			ids[target.queue], ids[#ids + 1], all[#all + 1] = true, target.queue, Queues.open(ctx, target.queue)
		end
	end
	all[#all + 1] = request.next and (Queues.find(ctx, request.next.key) or Context.refuse('stale'))
	for _, each in ipairs(all) do
		Items.requireRoom(each, 0)
		if each.state.reusable then
			Context.refuse('neverFinishes', { name = redis.call('HGET', ctx.keys.titles, each.id) })
		end
	end
	Inbox.requireStaged(ctx, request.handOff)
	return { unpack(ids) }
end

-- Whether this run has made this very split. `key` is as in close.lua.
local function isRepeat(r, request)
	local split, key = r.extra.split, request.handOff.key
	if not split or split.run ~= request.run then
		return false
	end
	return split.key == key[#key] or Context.refuse('alreadySplit', { id = r.id })
end

-- Returns the parent's ID, and a result if it was there before.
local function makeParent(ctx, request, queue)
	Items.requireRoom(queue, 1)
	local _, arrival, _, others, mark = unpack(Items.add(ctx, queue, request.parent, request))
	if others then
		return others[1][2], { [others[1][3] == 'added' and 'repeated' or 'duplicate'] = true }
	end
	-- Its follow-up may be made from its value right away.
	Records.commit(ctx)
	return string.format('%s-%d%s', queue.id, arrival, mark)
end

return Queues.script(function(ctx, request, queue)
	local run, r = Runs.calling(ctx, request), request.id and Locks.requireResource(queue, request)
	if r and isRepeat(r, request) then
		ctx:addToReply(r, 'results')
		return { repeated = true }
	elseif r then
		Closing.requireClosable(ctx, r, request)
		Reopen.requireNotSuperseded(r)
	end
	local queueIds = requireTargets(ctx, request, queue)
	if not r then
		local id, earlier = makeParent(ctx, request, queue)
		r = Locks.requireResource(queue, { id = id })
		if earlier then
			ctx:addToReply(r, 'results')
			return earlier
		end
	end

	Records.change(ctx, r, 'split', request.actor)
	Closing.setAside(ctx, r, run, 'children')
	local token, key = tonumber(r.version), request.handOff.key
	r.extra.split = {
		token = token, run = run.id, key = key[#key], queueIds = queueIds, queues = request.queues, next = request.next, failFast = request.failFast,
		total = request.total, completed = 0, failed = 0, skipped = 0,
	}
	local added = Inbox.handOff(ctx, request.handOff, request, { id = r.id, token = token })
	Finish.joinIfDecided(ctx, r)
	ctx:addToReply(r, 'results')
	return { staged = added == true or nil }
end)
