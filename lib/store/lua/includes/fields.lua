--@include add

-- The names of the fields that a request changes, for the history.
local function changedFields(request)
	local fields = {}
	for _, field in ipairs({ 'status', 'value', 'priority', 'tags', 'locks' }) do
		fields[#fields + 1] = request[field] and field or nil
	end
	return #fields > 0 and fields or nil
end

local function setFields(r, request)
	if request.value then
		local value = blob(request.value)
		call('HSET', r.queue.keys.values, r.id, value)
		noteSize(r, #value + call('HSTRLEN', r.queue.keys.results, r.id))
	end
	if request.priority then
		r.rank = rankOf(arrivalOf(r), request.priority)
	end
	if request.tags then
		r.x.tags = #request.tags > 0 and request.tags or nil
	end
end

local function requireVersion(r, version)
	if version and version ~= tonumber(r.version) then
		refuse('conflict', { id = r.id })
	end
end
