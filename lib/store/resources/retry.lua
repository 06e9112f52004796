-- Makes a failed resource new, with all its attempts.
-- In: id. Also refuses: notFailed, superseded, referenceReused.
local Audit = require('access/modules/audit')
local Context = require('core/modules/context')
local Records = require('core/modules/records')
local Reopen = require('resources/modules/reopen')
local onOneResource = require('resources/modules/one-resource')

return onOneResource('values', function(ctx, request, r)
	if r.status ~= 'failed' then
		Context.refuse('notFailed', { id = r.id })
	end
	Reopen.requireNotSuperseded(r)
	Reopen.requireReferenceFree(r)
	Records.change(ctx, r, 'retried', request.actor)
	Reopen.reopen(ctx, r)
	Audit.addForResources(ctx, request, r.queue, 'resources.retry', { ids = { r.id } })
end)
