#!lua flags=allow-oom
-- Registers a run and gives it its first lease.
-- In: start, a NewRun of lib/store/runs.ts.
--@include runs

return serve(function(request)
	beginRun(request.start)
end)
