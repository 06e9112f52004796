-- A script marked `--@resident` is also loaded as a Redis function (see lib/store/scripts.ts). Its
-- definitions then outlive the call, so whatever belongs to one call must be set in `eachCall`.
local setUps = {}

local function eachCall(setUp)
	setUps[#setUps + 1] = setUp
	setUp()
end

-- Returns the reply, which is all that EVAL takes, and the function that serves later calls.
local function resident(serveCall)
	return serveCall(), function()
		for position = 1, #setUps do
			setUps[position]()
		end
		return serveCall()
	end
end
