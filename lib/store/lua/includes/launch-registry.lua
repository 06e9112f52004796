--@include serve

-- Tells every launcher that what it remembers of conditions and blackouts is out of date.
local function reviseRegistry()
	call('SET', launchKey('revision'), nowText .. ' ' .. call('INCR', launchKey('sequence')))
	publish('launch')
end

local function countHolders(conditionId)
	return call('ZCOUNT', launchKey('holders', conditionId), nowText, '+inf')
end

-- Its memory stays for a long time, so that publishing the workflow again changes nothing.
local function dropCondition(id)
	call('HDEL', launchKey('conditions'), id)
	call('DEL', launchKey('holders', id))
	call('EXPIRE', launchKey('memory', id), 90 * 86400)
	reviseRegistry()
end

-- `changes` maps a field to its value, or to null.
local function remember(conditionId, changes)
	for field, value in pairs(changes or {}) do
		if value == cjson.null then
			call('HDEL', launchKey('memory', conditionId), field)
		else
			call('HSET', launchKey('memory', conditionId), field, value)
		end
	end
end
