-- Deletes, requeues or releases a page of resources that a search has found.
-- In: action, clearNotBefore, items [{ id, version }]. Refuses: runEnded.
-- Out, for each: 'done', 'needless', 'gone', 'again' (changed, or no time left), 'locked', 'refused'.
local Audit = require('access/modules/audit')
local Override = require('resources/modules/override')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Remove = require('resources/modules/remove')
local Reopen = require('resources/modules/reopen')
local Runs = require('runs/modules/runs')

local function apply(ctx, r, action, request)
	local changes = { [action] = true, clearNotBefore = request.clearNotBefore }
	if action == 'delete' or action == 'clear' then
		if action == 'clear' and Record.isInHands(r) or action == 'delete' and Remove.lockAgainstDelete(r, request, request.person) then
			return 'locked'
		elseif request.run and r.extra.revoked and r.extra.revoked[request.run] then
			return 'refused'
		end
		Remove.remove(ctx, r)
	elseif Override.isNeedless(r, changes) then
		return 'needless'
	elseif Reopen.successorOf(r) or (not Record.isOpen(r) and Reopen.newerOf(r)) or (action == 'requeue' and r.extra.aside) then
		return 'refused'
	else
		Override.apply(ctx, r, changes, request)
	end
	return 'done'
end

return Queues.script(function(ctx, request, queue)
	Runs.calling(ctx, request)
	local ids, outcomes, done = {}, {}, {}
	for position, item in ipairs(request.items) do
		ids[position], outcomes[position] = item.id, 'again'
	end
	for position, r in Records.each(ctx, queue, ids) do
		if not r then
			outcomes[position] = 'gone'
		elseif tonumber(r.version) == request.items[position].version then
			outcomes[position] = apply(ctx, r, request.action, request)
			done[#done + 1] = outcomes[position] == 'done' and r.id or nil
		end
	end
	Audit.addForBulk(ctx, request, queue, done)
	Override.endEmptiedRuns(ctx)
	return outcomes
end)
