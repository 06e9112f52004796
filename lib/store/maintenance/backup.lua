-- The steps of backup.ts. Out: 'ok' and the step's answer, or why not.
local Freeze = require('maintenance/modules/freeze')

local FREEZE_MS = 10000

return Freeze.script(function(ctx, action, freeze)
	if action == 'release' then
		if freeze.holder and string.match(freeze.holder, '%S+') == string.match(freeze.me, '%S+') then
			Freeze.release(ctx)
		end
		return { 'ok' }
	elseif action ~= 'begin' then
		if freeze.holder ~= freeze.me or not freeze.backingUp then
			return { 'lost' }
		end
	elseif freeze.restoring then
		return { 'restoring' }
	elseif freeze.backingUp and freeze.holder ~= freeze.me then
		return { 'busy' }
	elseif redis.call('HEXISTS', ctx.keys.catalog, 'format') == 0 then
		return { 'empty' }
	end
	redis.call('HSET', ctx.keys.catalog, 'hold', string.format('%d', ctx.now + FREEZE_MS), 'holder', freeze.me)

	if action == 'begin' then
		return { 'ok', redis.call('HGET', ctx.keys.catalog, 'format') }
	elseif action == 'names' then
		return { 'ok', Freeze.names(ctx, ctx.args[3]) }
	end

	-- A page of one key: its type, its expiry, the next cursor and the items.
	local key, cursor, count = ctx.prefix .. ctx.args[3], ctx.args[4], tonumber(ctx.args[5])
	local kind, page = redis.call('TYPE', key).ok, { '0', {} }
	local scan = ({ hash = 'HSCAN', set = 'SSCAN', zset = 'ZSCAN' })[kind]
	if scan then
		page = redis.call(scan, key, cursor, 'COUNT', count)
	elseif kind == 'string' then
		page[2] = { redis.call('GET', key) }
	elseif kind == 'list' then
		local items = redis.call('LRANGE', key, cursor, cursor + count - 1)
		page = { #items == count and string.format('%d', cursor + count) or '0', items }
	elseif kind == 'stream' then
		local entries = redis.call('XRANGE', key, '(' .. cursor, '+', 'COUNT', count)
		page = { #entries == count and entries[count][1] or '0', entries }
	end
	return { 'ok', kind, redis.call('PEXPIRETIME', key), page[1], page[2] }
end)
