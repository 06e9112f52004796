-- Gathers writes by key, so that a page of resources costs one command for each key.
--@include serve

-- `unpack` fails near 8,000 values.
local MAX_ARGUMENTS = 4000

local function stage(batch, command, key, first, second)
	local arguments = batch[key]
	if not arguments then
		batch[key] = { command, key, first, second }
		return
	end
	local count = #arguments
	arguments[count + 1] = first
	if second then
		arguments[count + 2] = second
	end
end

local function flush(batch)
	for key, arguments in pairs(batch) do
		for first = 3, #arguments, MAX_ARGUMENTS do
			call(arguments[1], key, unpack(arguments, first, math.min(first + MAX_ARGUMENTS - 1, #arguments)))
		end
		batch[key] = nil
	end
end

-- Removals are sent before additions.
local removals, additions = {}, {}
