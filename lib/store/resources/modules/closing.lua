local Add = require('resources/modules/add')
local Attempts = require('resources/modules/attempts')
local Locks = require('resources/modules/locks')
local Pauses = require('groups/modules/pauses')
local Records = require('core/modules/records')
local Writes = require('core/modules/writes')

local Closing = {}

function Closing.storeResult(ctx, r, position)
	local result = ctx:blob(position)
	Writes.buffer(ctx.additions, 'HSET', r.queue.keys.results, r.id, result)
	if #result > Add.LARGE_VALUE then
		Add.noteSize(ctx, r, redis.call('HSTRLEN', r.queue.keys.values, r.id) + #result)
	end
end

-- An editor test holds no other work back.
local function postpone(ctx, r, closing, actor, run)
	local notBefore, holdBack = closing.notBefore or ctx.now + closing.delayMs, not run.test and closing.holdBack
	Records.change(ctx, r, 'postponed', actor, holdBack and { reason = 'Its ' .. holdBack .. ' was held back for as long' })
	Locks.handBack(ctx, r, run)
	r.status, r.extra.notBefore, r.extra.retrying = 'new', notBefore, nil
	if holdBack then
		Pauses.begin(ctx, r.queue, holdBack == 'group' and r.extra.group, notBefore)
	end
end

-- Closes an open resource. `closing` is { as, reason, result, notBefore, delayMs, holdBack }; see resources/close.ts.
function Closing.close(ctx, r, closing, actor, run)
	local as = closing.as
	if as == 'completed' then
		Attempts.finish(ctx, r, actor, run)
		if closing.result then
			Closing.storeResult(ctx, r, closing.result)
		end
	elseif as == 'failed' then
		Attempts.finish(ctx, r, actor, run, closing.reason)
	elseif as == 'postponed' then
		postpone(ctx, r, closing, actor, run)
	elseif as == 'givenBack' or run.test or (run.errorHandler and r.taker ~= run.id) then
		Records.change(ctx, r, 'givenBack', actor, { reason = closing.reason })
		Locks.touch(r, run.id)
		Locks.handBack(ctx, r, run)
		r.status = 'new'
	else
		Attempts.failBySystem(ctx, r, actor, run, closing.reason)
	end
end

return Closing
