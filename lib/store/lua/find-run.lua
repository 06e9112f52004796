#!lua flags=allow-oom
-- In: id or alias. Out: { run }, if it is live.
--@safe-to-repeat
--@include runs

return serve(function(request)
	local id = request.id or call('HGET', keys.aliases, request.alias)
	local run = id and liveRun(id)
	return { run = run and cjson.encode(run) or nil }
end)
