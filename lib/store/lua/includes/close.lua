--@include lifecycle

-- Closes an open resource. `closing` is { as, reason, result, notBefore }; see lib/store/close.ts.
local function close(r, closing, actor, run)
	local as = closing.as
	if as == 'completed' then
		finish(r, actor, run)
		if closing.result then
			local result = blob(closing.result)
			stage(additions, 'HSET', r.queue.keys.results, r.id, result)
			if #result > LARGE_VALUE then
				noteSize(r, (r.x.size or 0) + #result)
			end
		end
	elseif as == 'failed' then
		finish(r, actor, run, closing.reason)
	elseif as == 'postponed' then
		change(r, 'postponed', actor)
		letGo(r, run.id)
		r.status, r.x.notBefore, r.x.retrying = 'new', closing.notBefore, nil
	elseif run.test then
		giveBack(r, actor, run.id, closing.reason)
	else
		spendAttempt(r, actor, run, closing.reason)
	end
end
