-- Reads and locks the first of the candidates that can be had.
-- In: candidates [{ id, version }], locks, limit. Refuses: runEnded.
-- Out: { stoppedAt }, the position from which the client must search again.
local Get = require('resources/modules/get')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

return Queues.script(function(ctx, request, queue)
	Runs.requireKey(ctx, Runs.calling(ctx, request))
	local locking = request.locks.read or request.locks.write
	if locking and Queues.isPaused(ctx, queue) then
		return {}
	end
	local ids, count, read = {}, 0, 0
	for position, candidate in ipairs(request.candidates) do
		ids[position] = candidate.id
	end
	for position, r in Records.each(ctx, queue, ids) do
		read = position
		local available = r and Record.isOpen(r) and not Get.lockAgainstGet(r, request) and (not locking or (not r.extra.aside and Get.isInTurn(ctx, r)))
			and not (r.extra.revoked and r.extra.revoked[request.run]) and r.extra.tried ~= request.run
		if available then
			if tonumber(r.version) ~= request.candidates[position].version then
				return { stoppedAt = position }
			end
			Get.get(ctx, r, request)
			count = count + 1
			if count == request.limit then
				return {}
			end
		end
	end
	return { stoppedAt = read < #ids and read + 1 or nil }
end)
