--@include locks

local function remove(r)
	local queueKeys, id = r.queue.keys, r.id
	edit(r)
	r.queue.records[id] = false
	for _, name in ipairs({ 'records', 'values', 'results', r.x.files and 'files' }) do
		stage(removals, 'HDEL', queueKeys[name], id)
	end
	if r.reference ~= '' then
		stage(removals, 'ZREM', queueKeys.byReference, r.reference .. '\0' .. id)
		if r.status ~= 'failed' then
			stage(removals, 'HDEL', queueKeys.references, r.reference)
		end
	end
end

-- The kind of lock that keeps the caller from deleting the resource, if there is one. Nobody
-- deletes what is in another run's hands; `overriding` passes over every other lock.
local function lockAgainstDelete(r, request, overriding)
	for _, kind in ipairs({ 'write', 'read' }) do
		local inHands = not r.x[kind] or runOfLock(r.x[kind])
		if isLockedAgainst(r, kind, request) and (inHands or (kind == 'write' and not overriding)) then
			return kind
		end
	end
	return r.taker ~= '' and r.taker ~= request.owner and 'write' or nil
end
