-- Reads and locks one open resource. Replies with nothing if it is missing or finished.
-- In: id, locks. Refuses: runEnded, revoked, locked.
local Get = require('resources/modules/get')
local Locks = require('resources/modules/locks')
local Queues = require('queues/modules/queues')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local Runs = require('runs/modules/runs')

return Queues.script(function(ctx, request, queue)
	Runs.requireKey(ctx, Runs.calling(ctx, request))
	local r = Records.load(queue, request.id)
	if not r or not Record.isOpen(r) then
		return
	end
	Locks.requireNotRevoked(r, request)
	local kind = Get.lockAgainstGet(r, request)
	if kind then
		Locks.refuseLocked(ctx, r, kind)
	end
	Get.get(ctx, r, request)
end)
