#!lua flags=allow-oom
-- The steps of lib/store/maintenance/backup.ts. Out: 'ok' and the step's answer, or why not.
--@include hold

local HOLD_MS = 10000

if action == 'release' then
	if holder and string.sub(holder, 1, #ARGV[1]) == ARGV[1] then
		release()
	end
	return { 'ok' }
elseif action ~= 'begin' then
	if holder ~= me or not backingUp then
		return { 'lost' }
	end
elseif hold == 'restore' then
	return { 'restoring' }
elseif backingUp and holder ~= me then
	return { 'busy' }
elseif call('HEXISTS', catalogKey, 'format') == 0 then
	return { 'empty' }
end
call('HSET', catalogKey, 'hold', string.format('%d', now + HOLD_MS), 'holder', me)

if action == 'begin' then
	return { 'ok', call('HGET', catalogKey, 'format') }
elseif action == 'names' then
	return { 'ok', dataNames(ARGV[3]) }
end

-- A page of one key: its type, its expiry, the next cursor and the items.
local key, cursor, count = prefix .. ARGV[3], ARGV[4], tonumber(ARGV[5])
local kind, page = call('TYPE', key).ok, { '0', {} }
local scan = ({ hash = 'HSCAN', set = 'SSCAN', zset = 'ZSCAN' })[kind]
if scan then
	page = call(scan, key, cursor, 'COUNT', count)
elseif kind == 'string' then
	page[2] = { call('GET', key) }
elseif kind == 'list' then
	local items = call('LRANGE', key, cursor, cursor + count - 1)
	page = { #items == count and string.format('%d', cursor + count) or '0', items }
elseif kind == 'stream' then
	local entries = call('XRANGE', key, '(' .. cursor, '+', 'COUNT', count)
	page = { #entries == count and entries[count][1] or '0', entries }
end
return { 'ok', kind, call('PEXPIRETIME', key), page[1], page[2] }
