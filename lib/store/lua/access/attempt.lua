#!lua flags=allow-oom
-- Counts a try at the admin password. In: sender, correct. Out: the milliseconds still to wait, or 0
-- if the try counts. One that comes too early is not judged, and does not make the wait longer.
--@include serve

local FREE_TRIES, LONGEST_WAIT_MS = 5, 60000
-- Against guessing from many addresses. It spares those from which the admin has signed in.
local FREE_TRIES_OF_ALL, WAIT_OF_ALL_MS = 100, 5000
local FORGET_AFTER_S, TRUST_FOR_S = '900', '2592000'

local function waitLeft(key)
	return math.max(0, tonumber(call('HGET', key, 'nextAt') or 0) - now)
end

local function noteWrong(key, freeTries, firstWaitMs, longestWaitMs)
	local over = call('HINCRBY', key, 'count', 1) - freeTries
	if over >= 0 then
		local waitMs = math.min(firstWaitMs * 2 ^ math.min(over, 20), longestWaitMs)
		call('HSET', key, 'nextAt', string.format('%d', now + waitMs))
	end
	call('EXPIRE', key, FORGET_AFTER_S)
end

return serve(function(request)
	local own, trusted = prefix .. 'wrong:' .. request.sender, prefix .. 'trusted:' .. request.sender
	local waitMs = math.max(waitLeft(own), call('EXISTS', trusted) == 0 and waitLeft(keys.wrong) or 0)
	if waitMs > 0 then
		return waitMs
	elseif request.correct then
		call('DEL', own)
		call('SET', trusted, '', 'EX', TRUST_FOR_S)
	else
		noteWrong(own, FREE_TRIES, 1000, LONGEST_WAIT_MS)
		noteWrong(keys.wrong, FREE_TRIES_OF_ALL, WAIT_OF_ALL_MS, WAIT_OF_ALL_MS)
	end
	return 0
end)
