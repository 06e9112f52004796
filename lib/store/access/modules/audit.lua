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

-- For what `request.action` has done to many. Clearing is logged whoever does it.
function Audit.addForBulk(ctx, request, queue, ids)
	if ids[1] and request.action == 'clear' then
		Audit.add(ctx, request.actor, 'queue.clear', redis.call('HGET', ctx.keys.titles, queue.id), cjson.encode({ count = #ids }))
	elseif ids[1] then
		Audit.addForResources(ctx, request, queue, 'resources.' .. request.action, { ids = ids })
	end
end

return Audit
