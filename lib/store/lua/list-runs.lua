#!lua flags=allow-oom
-- A page of the live runs.
-- In: cursor, parkedOnly. Out: { cursor, runs }.
--@safe-to-repeat
--@include runs

return serve(function(request)
	local parkedOnly, runs = request.parkedOnly, {}
	local page = call(parkedOnly and 'SSCAN' or 'HSCAN', parkedOnly and keys.parked or keys.runs, request.cursor, 'COUNT', 200)
	for position = 1, #page[2], parkedOnly and 1 or 2 do
		local run = liveRun(page[2][position])
		runs[#runs + 1] = run and cjson.encode(run)
	end
	return { cursor = page[1], runs = runs }
end)
