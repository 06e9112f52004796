#!lua flags=allow-oom
-- Out: a queue's settings and counts.
--@safe-to-repeat
--@include describe

return serveQueue(function(_, queue)
	return describe(queue)
end)
