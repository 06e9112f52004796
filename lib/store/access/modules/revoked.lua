-- Remembers revocations, which a restore must not undo. A key is known by its settings, as in the audit log.
local Revoked = {}

function Revoked.note(ctx, about, at)
	redis.call('HSET', ctx.keys.revokedKeys, redis.sha1hex(about), at)
end

-- A key of the same name and rights may have been made since, and is another key.
function Revoked.includes(ctx, key)
	return (tonumber(redis.call('HGET', ctx.keys.revokedKeys, redis.sha1hex(key.about))) or 0) >= key.createdAt
end

return Revoked
