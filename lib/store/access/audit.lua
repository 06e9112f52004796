-- Adds an entry to the audit log.
-- In: actor, action, queueName, details.
local Audit = require('access/modules/audit')

return function(ctx, request)
	Audit.add(ctx, request.actor, request.action, request.queueName, request.details)
end
