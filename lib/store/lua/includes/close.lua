--@include lifecycle

local function storeResult(r, position)
	local result = blob(position)
	stage(additions, 'HSET', r.queue.keys.results, r.id, result)
	if #result > LARGE_VALUE then
		noteSize(r, call('HSTRLEN', r.queue.keys.values, r.id) + #result)
	end
end

-- Closes an open resource. `closing` is { as, reason, result, notBefore }; see lib/store/close.ts.
local function close(r, closing, actor, run)
	local as = closing.as
	if as == 'completed' then
		finish(r, actor, run)
		if closing.result then
			storeResult(r, closing.result)
		end
	elseif as == 'failed' then
		finish(r, actor, run, closing.reason)
	elseif as == 'postponed' then
		change(r, 'postponed', actor)
		handBack(r, run)
		r.status, r.x.notBefore, r.x.retrying = 'new', closing.notBefore, nil
	elseif run.test or (run.errorHandler and r.taker ~= run.id) then
		change(r, 'givenBack', actor, { reason = closing.reason })
		touch(r, run.id)
		handBack(r, run)
		r.status = 'new'
	else
		failBySystem(r, actor, run, closing.reason)
	end
end
