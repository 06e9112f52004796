--@include serve

-- `details` is JSON text. Returns the entry's ID.
local function audit(actor, action, queueName, details)
	return call('XADD', keys.audit, 'MAXLEN', '~', '50000', '*', 'actor', actor, 'action', action, 'queue', queueName, 'details', details)
end

-- Changes to resources are logged only when a person makes them.
local function auditResources(request, queue, action, details)
	if request.audited then
		return audit(request.actor, action, call('HGET', keys.titles, queue.id), cjson.encode(details))
	end
end
