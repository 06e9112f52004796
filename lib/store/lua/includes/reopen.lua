--@include records

-- The resource that has taken over a failed one's reference.
local function successorOf(r)
	return r.status == 'failed' and r.reference ~= '' and call('HGET', r.queue.keys.references, r.reference)
end

local function requireReferenceFree(r)
	local other = successorOf(r)
	if other then
		refuse('referenceReused', { id = r.id, other = other })
	end
end

-- Makes a finished resource new, with all its attempts.
local function reopen(r)
	local x, queueKeys = r.x, r.queue.keys
	if r.status == 'completed' then
		call('HDEL', queueKeys.results, r.id)
	elseif r.reference ~= '' then
		call('HSET', queueKeys.references, r.reference, r.id)
	end
	r.status, r.attempt, x.reason, x.handOffs, x.blocked = 'new', '1', nil, nil, x.group and true
	refillAttempts(r)
	-- Otherwise it would only expire again.
	if x.expiresAt and x.expiresAt <= now then
		x.expiresAt = nil
	end
end
