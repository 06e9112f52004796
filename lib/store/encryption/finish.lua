-- Ends a change of key if nothing is left to rewrite. From then on the previous key opens nothing.
-- In: queues (all, so that none has pages in its inbox), withArchive (its rows are rewritten). Out: whether it has ended.
local Audit = require('access/modules/audit')
local Key = require('encryption/modules/key')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')

return { findDue = Queues.findDue, handle = function(ctx, request)
	Key.require(ctx)
	local change = ctx.keyChange
	if not change then
		return true
	elseif change.isListing or redis.call('EXISTS', ctx.keys.unrewritten) == 1
		or (redis.call('HEXISTS', ctx.keys.catalog, 'archive') == 1) ~= request.withArchive
	then
		return false
	end
	redis.call('HSET', ctx.keys.catalog, 'key', change.id)
	redis.call('UNLINK', ctx.keys.rewrite)
	Audit.add(ctx, Layout.system, 'encryption.done', '', '{}')
	return true
end }
