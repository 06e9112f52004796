local Layout = require('core/modules/layout')

-- Makes a record that is being edited completed or, given a reason, failed.
return function(ctx, r, reason)
	local queue, extra, status = r.queue, r.extra, reason and 'failed' or 'completed'
	queue.state[status] = queue.state[status] + 1
	r.status, r.taker, r.since = status, '', ctx.nowText
	if next(extra) then
		for field in pairs(extra) do
			extra[field] = Layout.lasting[field] and extra[field] or nil
		end
	end
	if reason then
		extra.reason = reason
		if r.reference ~= '' and not extra.shares then
			redis.call('HDEL', queue.keys.references, r.reference)
		end
	end
end
