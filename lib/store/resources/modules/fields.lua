local Add = require('resources/modules/add')
local Context = require('core/modules/context')
local Record = require('core/modules/record')

local Fields = {}

-- The names of the fields that a request changes, for the history.
function Fields.changed(request)
	local fields = {}
	for _, field in ipairs({ 'status', 'value', 'priority', 'tags', 'locks' }) do
		fields[#fields + 1] = request[field] and field or nil
	end
	return #fields > 0 and fields or nil
end

function Fields.set(ctx, r, request)
	if request.value then
		local value = ctx:blob(request.value)
		redis.call('HSET', r.queue.keys.values, r.id, value)
		Add.noteSize(ctx, r, #value + redis.call('HSTRLEN', r.queue.keys.results, r.id))
	end
	if request.priority then
		r.rank = Add.rankOf(Record.arrivalOf(r), request.priority)
	end
	if request.tags then
		r.extra.tags = #request.tags > 0 and request.tags or nil
	end
end

function Fields.requireVersion(r, version)
	if version and version ~= tonumber(r.version) then
		Context.refuse('conflict', { id = r.id })
	end
end

return Fields
