-- Gives keys that expire a new time, or with 0 removes them. Other keys are left alone.
-- In: names (without the prefix), inMs.
local Expiry = require('core/modules/expiry')

return function(ctx, request)
	for _, name in ipairs(request.names) do
		local key = ctx.prefix .. name
		if Expiry.isLive(ctx, key) then
			(request.inMs == 0 and Expiry.remove or Expiry.set)(ctx, key, request.inMs)
		end
	end
end
