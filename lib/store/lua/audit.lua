#!lua flags=allow-oom
-- Adds an entry to the audit log.
-- In: actor, action, details.
--@include audit

return serve(function(request)
	audit(request.actor, request.action, '', request.details)
end)
