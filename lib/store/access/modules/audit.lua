local Audit = {}

-- `details` is JSON text. Returns the entry's ID.
function Audit.add(ctx, actor, action, queueName, details)
	return redis.call('XADD', ctx.keys.audit, 'MAXLEN', '~', '50000', '*', 'actor', actor, 'action', action, 'queue', queueName, 'details', details)
end

-- Changes to resources are logged only when a person makes them.
function Audit.addForResources(ctx, request, queue, action, details)
	if request.audited then
		return Audit.add(ctx, request.actor, action, redis.call('HGET', ctx.keys.titles, queue.id), cjson.encode(details))
	end
end

return Audit
