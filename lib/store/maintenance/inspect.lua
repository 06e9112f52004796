-- Answers a list of read commands in one step, so that the answers fit together. It shares no
-- logic with the scripts whose work it is used to check.
-- ARGV: the commands as JSON. Beside Redis's own there are those below.

local call = redis.call
local own = {}

-- A queue's state as JSON.
function own.STATE(catalogKey, queueId)
	local packed = call('HGET', catalogKey, queueId)
	return packed and cjson.encode(cmsgpack.unpack(packed))
end

-- A page of the fields or members of a key, without their values, and the size of all.
function own.MEMBERS(_, key, cursor, count)
	local command = ({ hash = 'HSCAN', zset = 'ZSCAN', set = 'SSCAN' })[call('TYPE', key).ok]
	local page, members = command and call(command, key, cursor, 'COUNT', count) or { '0', {} }, {}
	local bytes = 0
	for position, item in ipairs(page[2]) do
		members[#members + 1] = (command == 'SSCAN' or position % 2 == 1) and item or nil
		bytes = bytes + #item
	end
	return { page[1], members, bytes }
end

-- The ID that a hash gives for a field, and the record of that ID.
function own.FOLLOW(_, key, field, recordsKey)
	local id = call('HGET', key, field)
	return { id, id and call('HGET', recordsKey, id) }
end

-- The records of all that an index holds, unless they are more than `limit` or large.
function own.RECORDS(_, key, recordsKey, limit)
	if call('ZCARD', key) > limit then
		return false
	end
	local records, bytes = {}, 0
	for position, id in ipairs(call('ZRANGE', key, 0, -1)) do
		records[position] = call('HGET', recordsKey, id)
		bytes = bytes + #(records[position] or '')
		if bytes > 2 ^ 21 then
			return false
		end
	end
	return records
end

-- The names of the groups in `groups` after a bound.
function own.GROUPS(_, key, bound, count)
	local names = {}
	for position = 1, count do
		local member = call('ZRANGEBYLEX', key, bound, '+', 'LIMIT', 0, 1)[1]
		if not member then
			break
		end
		names[position] = string.match(member, '^%Z*')
		bound = '(' .. names[position] .. '\1'
	end
	return names
end

-- Of one split in these queues: its open, completed and failed children, and the queues with an inbox.
function own.CHILDREN(_, prefix, split, ...)
	local open, completed, failed, behind = 0, 0, 0, 0
	for _, queueId in ipairs({ ... }) do
		local queue = prefix .. queueId
		open = open + (tonumber(call('HGET', queue .. ':parents', split)) or 0)
		completed = completed + call('ZCARD', queue .. ':tag:completed: child ' .. split)
		failed = failed + call('ZCARD', queue .. ':tag:failed: child ' .. split)
		behind = behind + call('EXISTS', queue .. ':inbox')
	end
	return { open, completed, failed, behind }
end

return function(keys, args)
	local answers = {}
	for position, command in ipairs(cjson.decode(args[1])) do
		local special = own[command[1]]
		if special then
			answers[position] = special(keys[1], unpack(command, 2))
		else
			answers[position] = call(unpack(command))
		end
	end
	return answers
end
