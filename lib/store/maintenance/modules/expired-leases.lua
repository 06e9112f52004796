-- Ends the runs whose leases have run out.
local Ending = require('runs/modules/ending')
local Runs = require('runs/modules/runs')

local ExpiredLeases = {}

local LEASE_PAGE = 50

-- A run cannot renew while Redis is away. So after a silence that would explain the missed
-- renewals, it gets one short lease more.
local function graceFor(ctx, run, leaseEnd)
	if run.ending or run.graceUntil == leaseEnd then
		return nil
	end
	local quiet = redis.call('HMGET', ctx.keys.catalog, 'quietMs', 'quietEndedAt')
	local explained = ctx.now - quiet[2] < ctx.GRACE_MS and tonumber(quiet[1]) >= run.leaseMs / 2
	return explained and math.min(run.leaseMs, ctx.GRACE_MS) or nil
end

function ExpiredLeases.endRuns(ctx, result)
	local expired = redis.call('ZRANGEBYSCORE', ctx.keys.leases, '-inf', ctx.nowText, 'WITHSCORES', 'LIMIT', 0, LEASE_PAGE)
	result.urgent = #expired == LEASE_PAGE * 2
	for position = 1, #expired, 2 do
		local run = Runs.load(ctx, expired[position])
		local graceMs = run and graceFor(ctx, run, tonumber(expired[position + 1]))
		if not run then
			redis.call('ZREM', ctx.keys.leases, expired[position])
		elseif graceMs then
			run.graceUntil, result.graceMs = ctx.now + graceMs, math.max(result.graceMs, graceMs)
			redis.call('ZADD', ctx.keys.leases, run.graceUntil, run.id)
			Runs.save(ctx, run)
		elseif ctx:isOverBudget() then
			result.urgent = true
		elseif not Ending.continue(ctx, run, { outcome = 'died', reason = run.lapseReason }, true) then
			table.insert(result.ending, run.id)
		end
	end
end

return ExpiredLeases
