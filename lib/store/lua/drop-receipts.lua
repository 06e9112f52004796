#!lua flags=allow-oom
-- In: receipts, the slots of a client that is closing, or a Create's repeat key.
--@safe-to-repeat
--@include serve

return serve(function(request)
	for _, slot in ipairs(request.receipts) do
		call('UNLINK', prefix .. 'receipt:' .. slot)
	end
end)
