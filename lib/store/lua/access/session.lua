#!lua flags=allow-oom
-- Starts a session or, with no lifeMs, ends it. In: sessionHash, keyHash, lifeMs.
--@safe-to-repeat
--@include serve

return serve(function(request)
	local sessionKey = prefix .. 'session:' .. request.sessionHash
	if request.lifeMs then
		call('SET', sessionKey, request.keyHash or 'admin', 'PX', string.format('%d', request.lifeMs))
	else
		call('DEL', sessionKey)
	end
end)
