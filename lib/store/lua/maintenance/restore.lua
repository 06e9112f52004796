#!lua flags=allow-oom
-- The steps of lib/store/maintenance/restore.ts. Out: 'ok' and the step's answer, or why not.
--@include hold

if action == 'names' then
	return { 'ok', dataNames(ARGV[3]) }
elseif action == 'begin' then
	if backingUp then
		return { 'busy' }
	elseif ARGV[3] ~= 'replace' and hold ~= 'restore' and call('EXISTS', prefix .. 'names') == 1 then
		return { 'notEmpty' }
	end
	call('UNLINK', catalogKey)
	call('HSET', catalogKey, 'hold', 'restore', 'holder', me, 'holdStep', 0)
	return { 'ok' }
elseif action == 'finish' and not hold and call('HGET', catalogKey, 'restoredBy') == me then
	return { 'ok' }
elseif holder ~= me then
	return { 'lost' }
elseif action == 'finish' then
	release()
	call('HSET', catalogKey, 'restoredBy', me)
	call('PUBLISH', prefix .. 'signals', 'queues')
	return { 'ok' }
end

-- A step that has been done before is a repeat, or a straggler from a broken connection.
local step = tonumber(ARGV[3])
if step <= tonumber(holdStep) then
	return { 'ok' }
end
-- Each command is preceded by the number of its words.
local at = 4
while at <= #ARGV do
	local last = at + ARGV[at]
	call(ARGV[at + 1], prefix .. ARGV[at + 2], unpack(ARGV, at + 3, last))
	at = last + 1
end
call('HSET', catalogKey, 'holdStep', step)
return { 'ok' }
