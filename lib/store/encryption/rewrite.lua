-- Stores a resource under the new key, unless it has changed since it was read. Nothing else about it changes.
-- In: id, digest, and the blobs record, value, result, files, of which an empty one stays as it is.
local Key = require('encryption/modules/key')
local Keys = require('core/modules/keys')
local Record = require('core/modules/record')

return function(ctx, request)
	Key.require(ctx)
	local queueKeys = Keys.under(ctx.prefix .. Record.queueIdOf(request.id) .. ':')
	if redis.sha1hex(redis.call('HGET', queueKeys.records, request.id) or '') ~= request.digest then
		return
	end
	for position, name in ipairs({ 'records', 'values', 'results', 'files' }) do
		local content = ctx:blob(position)
		if content ~= '' then
			redis.call('HSET', queueKeys[name], request.id, content)
			ctx.budget = ctx.budget - #content / ctx.BYTES_PER_UNIT
		end
	end
	redis.call('ZREM', ctx.keys.unrewritten, request.id)
end
