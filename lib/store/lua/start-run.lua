#!lua flags=allow-oom
-- Registers a run and gives it its first lease.
-- In: start { id, actor, leaseMs, test, alias, untracked }.
--@include runs

return serve(function(request)
	beginRun(request.start)
end)
