-- The steps of restore.ts. Out: 'ok' and the step's answer, or why not.
local Freeze = require('maintenance/modules/freeze')
local Revoked = require('access/modules/revoked')

-- Of one page. Returns the next cursor.
local function dropRevokedKeys(ctx, cursor)
	local nextCursor, all = unpack(redis.call('HSCAN', ctx.keys.accessKeys, cursor, 'COUNT', 10))
	for position = 1, #all, 2 do
		if Revoked.includes(ctx, cjson.decode(all[position + 1])) then
			redis.call('HDEL', ctx.keys.accessKeys, all[position])
			redis.call('HDEL', ctx.keys.accessKeyUse, all[position])
		end
	end
	return nextCursor
end

return Freeze.script(function(ctx, action, freeze)
	if action == 'names' then
		return { 'ok', Freeze.names(ctx, ctx.args[3]) }
	elseif action == 'begin' then
		if freeze.backingUp then
			return { 'busy' }
		elseif ctx.args[3] ~= 'replace' and not freeze.restoring and redis.call('EXISTS', ctx.prefix .. 'names') == 1 then
			return { 'notEmpty' }
		end
		redis.call('UNLINK', ctx.keys.catalog)
		redis.call('HSET', ctx.keys.catalog, 'hold', 'restore', 'holder', freeze.me, 'holdStep', 0)
		return { 'ok' }
	elseif action == 'finish' and not freeze.holder and redis.call('HGET', ctx.keys.catalog, 'restoredBy') == freeze.me then
		return { 'ok' }
	elseif freeze.holder ~= freeze.me then
		return { 'lost' }
	elseif action == 'revoke' then
		return { 'ok', dropRevokedKeys(ctx, ctx.args[3]) }
	elseif action == 'finish' then
		Freeze.release(ctx)
		redis.call('HSET', ctx.keys.catalog, 'restoredBy', freeze.me)
		redis.call('PUBLISH', ctx.prefix .. 'signals', 'queues')
		return { 'ok' }
	end

	-- A step that has been done before is a repeat, or a straggler from a broken connection.
	local step = tonumber(ctx.args[3])
	if step <= freeze.step then
		return { 'ok' }
	end
	-- Each command is preceded by the number of its words.
	local at = 4
	while at <= #ctx.args do
		local last = at + ctx.args[at]
		redis.call(ctx.args[at + 1], ctx.prefix .. ctx.args[at + 2], unpack(ctx.args, at + 3, last))
		at = last + 1
	end
	redis.call('HSET', ctx.keys.catalog, 'holdStep', step)
	return { 'ok' }
end)
