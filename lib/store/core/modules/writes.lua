-- Gathers writes by key, so that a page of resources costs one command for each key.

local Writes = {}

-- `unpack` fails near 8,000 values.
local MAX_ARGUMENTS = 4000
local MAX_SPARE_LISTS = 32

-- Emptied argument lists. Growing a new one costs more than the command that it feeds.
local spareLists = {}

function Writes.buffer(batch, command, key, first, second)
	local list = batch[key]
	if not list then
		list = table.remove(spareLists) or {}
		batch[key], list.command, list.count = list, command, 0
	end
	local count = list.count + 1
	list[count] = first
	if second then
		count = count + 1
		list[count] = second
	end
	list.count = count
end

function Writes.flush(batch)
	for key, list in pairs(batch) do
		local count = list.count
		for first = 1, count, MAX_ARGUMENTS do
			redis.call(list.command, key, unpack(list, first, count - first < MAX_ARGUMENTS and count or first + MAX_ARGUMENTS - 1))
		end
		for position = 1, count do
			list[position] = nil
		end
		batch[key] = nil
		if #spareLists < MAX_SPARE_LISTS then
			spareLists[#spareLists + 1] = list
		end
	end
end

return Writes
