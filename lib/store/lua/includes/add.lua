--@include records

local LARGE_VALUE = 4096

local function rankOf(arrival, priority)
	return string.format('%d', arrival - priority * RANKS_PER_PRIORITY)
end

local function noteSize(r, bytes)
	r.x.size = bytes > LARGE_VALUE and bytes or nil
	effort = effort + bytes / BYTES_PER_EFFORT
end

-- The caller has made sure that the reference is free, and claims it.
local function addRecord(queue, origin, priority, reference, x, value, files)
	if not queue.changed then
		changeQueue(queue)
	end
	local state, queueKeys = queue.state, queue.keys
	state.arrivals = state.arrivals + 1
	local arrival = string.format('%d', state.arrivals)
	local id = queue.id .. '-' .. arrival
	if x.group then
		x.blocked = true
	end
	local r = {
		id = id, queue = queue, raw = '', dirty = true,
		status = 'new', rank = priority and rankOf(state.arrivals, priority) or arrival, version = '0', attempt = '1',
		left = state.maxAttempts or '', epoch = state.epoch,
		taker = '', since = '', reference = reference or '', origin = origin, history = '', x = x,
	}
	queue.records[id], edited[#edited + 1] = r, r

	stage(additions, 'HSET', queueKeys.values, id, value)
	if #value > LARGE_VALUE then
		noteSize(r, #value)
	end
	if files then
		stage(additions, 'HSET', queueKeys.files, id, files)
		effort = effort + #files / BYTES_PER_EFFORT
	end
	if reference then
		stage(additions, 'ZADD', queueKeys.byReference, '0', reference .. '\0' .. id)
	end
	return r
end

local function originOf(actor)
	return '[' .. nowText .. ',' .. actor .. ']'
end
