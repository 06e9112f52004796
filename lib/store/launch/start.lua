-- Starts one run for a condition, if the caps still allow it. This is what makes them hold.
-- In: run, seenStarts, maxParallel, after, rate, take { key, count, filter }, remember.
-- Out: { started, queueName, more }, and what the run has taken. Refuses: lacksKey.
local Key = require('encryption/modules/key')
local LaunchedRuns = require('launch/modules/launched-runs')
local Outage = require('launch/modules/outage')
local Queues = require('queues/modules/queues')
local Rate = require('launch/modules/rate')
local Ready = require('resources/modules/ready')
local Registry = require('launch/modules/registry')
local Runs = require('runs/modules/runs')
local Take = require('resources/modules/take')

local function hasRoom(ctx, request)
	local launch = request.run.launch
	local starts, runNow = unpack(redis.call('HMGET', ctx:launchKey('memory', launch.condition), 'starts', 'runNow'))
	if (tonumber(starts) or 0) ~= request.seenStarts
		or (launch.forced and not runNow)
		or redis.call('ZCOUNT', ctx:launchKey('runs', launch.condition), LaunchedRuns.HOLDS_SLOT, LaunchedRuns.HOLDS_SLOT) >= request.maxParallel
	then
		return false
	end
	for _, workflow in ipairs(request.after) do
		if redis.call('HEXISTS', ctx:launchKey('workflow', workflow), 'live') == 1 then
			return false
		end
	end
	if launch.pool then
		local pool = redis.call('HGET', ctx:launchKey('pools'), launch.pool)
		if not pool or redis.call('SCARD', ctx:launchKey('pool', launch.pool)) >= cjson.decode(pool).slots then
			return false
		end
	end
	local groupKey = launch.group and ctx:launchKey('group', launch.group)
	return not groupKey or redis.call('HLEN', groupKey) == redis.call('HEXISTS', groupKey, launch.workflow)
end

return function(ctx, request)
	local run, take, launch = request.run, request.take, request.run.launch
	local rate = request.rate
	Key.require(ctx)
	if (rate and Rate.used(ctx, rate) >= rate.count) or not hasRoom(ctx, request) then
		return { started = false }
	end
	local queue = take and Queues.find(ctx, take.key)
	if take and (not queue or queue.state.reusable or Queues.isPaused(ctx, queue) or Queues.isBehind(queue) or Ready.count(ctx, queue, take.filter) == 0) then
		return { started = false }
	end

	launch.trial = Outage.isSuspected(ctx, run) or nil
	Runs.begin(ctx, run)
	local more
	if take then
		more = select(2, Take.takeReady(ctx, queue, run, run.actor, { count = take.count, filter = take.filter, rate = rate, auto = true }))
	elseif rate and not launch.rate then
		-- A run that carries the limit spends it with Get Next.
		Rate.spend(ctx, rate, run, 1)
	end
	LaunchedRuns.takePlaces(ctx, run)
	redis.call('HSET', ctx:launchKey('memory', launch.condition), 'starts', request.seenStarts + 1, 'startedAt', ctx.nowText)
	Registry.remember(ctx, launch.condition, request.remember)
	return { started = true, more = more, queueName = queue and redis.call('HGET', ctx.keys.titles, queue.id) }
end
