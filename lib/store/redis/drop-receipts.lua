-- In: receipts, the slots of a client that is closing, or a Create's repeat key.
return function(ctx, request)
	for _, slot in ipairs(request.receipts) do
		redis.call('UNLINK', ctx.prefix .. 'receipt:' .. slot)
	end
end
