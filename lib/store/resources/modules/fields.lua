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

-- No two encryptions have the same bytes, so `sameAs` is the digest of a stored value that the client found equal.
function Fields.isNewValue(ctx, r, request)
	local stored = request.value and redis.call('HGET', r.queue.keys.values, r.id)
	return stored and ctx:blob(request.value) ~= stored and not (request.sameAs and request.sameAs == redis.sha1hex(stored))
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
