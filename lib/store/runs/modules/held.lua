-- Goes through the resources that a run holds, which can be of any queues.
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Held = {}

Held.PAGE = 250

function Held.hasLockOf(r, runId)
	return Record.runOfLock(r.extra.read) == runId or Record.runOfLock(r.extra.write) == runId
end

function Held.isInHandsOf(r, runId)
	return r.taker == runId or Held.hasLockOf(r, runId)
end

function Held.somePage(ctx, runId)
	return redis.call('SRANDMEMBER', ctx:heldKey(runId), Held.PAGE)
end

-- Calls `act(r)` for each of `ids` that exists, until the budget is used up. Returns the IDs that
-- it got to, which are at least one, and the rest.
function Held.visit(ctx, ids, act)
	local byQueue, visited, rest = {}, {}, {}
	for _, id in ipairs(ids) do
		local queueId = Record.queueIdOf(id)
		byQueue[queueId] = byQueue[queueId] or {}
		table.insert(byQueue[queueId], id)
	end
	for queueId, own in pairs(byQueue) do
		local queue = Queues.open(ctx, queueId)
		local done = queue and 0 or #own
		if queue and (#visited == 0 or not ctx:isOverBudget()) then
			for position, r in Records.each(ctx, queue, own) do
				done = position
				if r then
					act(r)
				end
			end
		end
		for position, id in ipairs(own) do
			table.insert(position <= done and visited or rest, id)
		end
	end
	return visited, rest
end

-- Gives the history of what the run has taken its link to the execution. Returns { versions, rest }:
-- the versions from before, and the IDs that it did not get to.
function Held.noteStart(ctx, run, ids)
	local versions = {}
	local _, rest = Held.visit(ctx, ids, function(r)
		if r.taker == run.id then
			versions[r.id] = tonumber(r.version)
			if string.sub(r.history, -#run.actor) ~= run.actor then
				Records.change(ctx, r, 'started', run.actor)
			end
		end
	end)
	return { versions = versions, rest = rest }
end

return Held
