local Layout = require('core/modules/layout')
local Limits = require('groups/modules/limits')
local Line = require('groups/modules/line')
local Locks = require('resources/modules/locks')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Get = {}

-- The kind of another's lock that stands in the way of reading with the locks asked for.
function Get.lockAgainstGet(r, request)
	if Locks.isLockedAgainst(r, 'read', request) then
		return 'read'
	end
	return request.locks.write and Locks.isLockedAgainst(r, 'write', request) and 'write' or nil
end

-- Whether no other of its group or with its reference goes first, and its group has room for it.
function Get.isInTurn(ctx, r)
	return not r.extra.awaits and (not r.extra.group or Limits.isTurnOf(ctx, r))
end

-- Reads and locks in one step. Locked in its turn, it takes up room in its group as a taken one does.
function Get.get(ctx, r, request)
	local hasTurn = r.extra.group and Line.stageOf(r) ~= Layout.groupStages.held and Get.isInTurn(ctx, r)
	Records.change(ctx, r, 'read', request.actor)
	Locks.touch(r, request.run)
	for kind, wanted in pairs(request.locks) do
		-- Getting a resource again must not cut short the run's own dated lock.
		if wanted and not (wanted == true and r.extra[kind]) then
			Locks.setLock(r, kind, wanted, request)
		end
	end
	if hasTurn and Record.isInHands(r) then
		r.extra.blocked = nil
		Limits.noteStart(ctx, r)
		Records.commit(ctx)
	end
	ctx:addToReply(r, 'values')
end

return Get
