-- Makes an archived resource one of Redis's again, as it was.
-- In: queue, turn, id, keyId (the row's), and the blobs record, value, result, files. Out: whether it is in Redis now.
local Key = require('encryption/modules/key')
local Records = require('core/modules/records')
local Turn = require('archive/modules/turn')
local Writes = require('core/modules/writes')

return Turn.script(function(ctx, request, queue)
	if not Turn.rowCounts(queue, request.id) then
		return Records.load(queue, request.id) and true
	end
	Key.noteBrought(ctx, request.keyId)
	Turn.putBack(ctx, queue, request.id, ctx:blob(1))
	for position, name in ipairs({ 'values', 'results', 'files' }) do
		local content = ctx:blob(position + 1)
		if content ~= '' then
			Writes.buffer(ctx.additions, 'HSET', queue.keys[name], request.id, content)
			ctx.budget = ctx.budget - #content / ctx.BYTES_PER_UNIT
		end
	end
	return true
end)
