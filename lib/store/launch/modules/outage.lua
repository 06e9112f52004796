-- Tells an outage from bad data, for the runs that a launch condition started. What it knows is in
-- the condition's memory; see Memory in lib/model/launch-snapshot.ts.
local Layout = require('core/modules/layout')
local Listeners = require('events/modules/listeners')
local Runs = require('runs/modules/runs')
local Writes = require('core/modules/writes')

local Outage = {}

local HEALTH_FIELDS = { 'failures', 'failedIds', 'failedTrials', 'failedAt', 'outageSince', 'provenAt' }

local function loadHealth(ctx, run)
	local condition = run.launch.condition
	local health = ctx.health[condition]
	if not health then
		health = {}
		for position, value in ipairs(redis.call('HMGET', ctx:launchKey('memory', condition), unpack(HEALTH_FIELDS))) do
			local field = HEALTH_FIELDS[position]
			health[field] = field == 'failedIds' and value or tonumber(value)
		end
		ctx.health[condition] = health
	end
	return health
end

local function writeHealth(ctx)
	for key, changes in pairs(ctx.unsavedHealth) do
		local written = {}
		for field, value in pairs(changes) do
			if value then
				Writes.buffer(written, 'HSET', key, field, type(value) == 'number' and string.format('%d', value) or value)
			else
				redis.call('HDEL', key, field)
			end
		end
		Writes.flush(written)
		ctx.unsavedHealth[key] = nil
	end
end

-- `changes` maps a field to its new value, or to false.
local function update(ctx, run, changes)
	local health, key = loadHealth(ctx, run), ctx:launchKey('memory', run.launch.condition)
	local unsaved = ctx.unsavedHealth[key] or {}
	for field, value in pairs(changes) do
		if health[field] ~= (value or nil) then
			health[field], unsaved[field], ctx.unsavedHealth[key] = value or nil, value, unsaved
			ctx.writeHealth = writeHealth
		end
	end
end

function Outage.isSuspected(ctx, run)
	return run.launch ~= nil and (loadHealth(ctx, run).failures or 0) >= Layout.failuresForOutage
end

local HANDS_OVER_RESOURCES = { resource = true, batch = true, group = true, event = true }

local function announce(ctx, run, kind, sentence)
	local about = run.launch.mode ~= 'event' and redis.call('HGET', ctx:launchKey('histories'), run.launch.condition)
	if about then
		Listeners.raise(ctx, cjson.decode(about).queues, kind, string.format(sentence, cjson.decode(run.actor)[2], Layout.failuresForOutage))
	end
end

-- A resource that the workflow takes on the side says nothing about the trigger's work.
function Outage.isEvidence(r, run)
	return run.launch and r.taker == run.id and (r.extra.auto or not HANDS_OVER_RESOURCES[run.launch.mode])
end

-- Work that began after its first failure has succeeded. What was already under way proves nothing:
-- it may have got through just before the outage, and a batch's items run in no known order.
local function isBadData(ctx, r, run)
	return r.extra.failedAt and (loadHealth(ctx, run).provenAt or 0) >= r.extra.failedAt
end

function Outage.noteSuccess(ctx, run, beganAt)
	local health = loadHealth(ctx, run)
	if Outage.isSuspected(ctx, run) then
		ctx:publish('launch:condition:' .. run.launch.condition)
		announce(ctx, run, 'outageEnded', 'The workflow "%s" has succeeded again')
	end
	if health.failures then
		update(ctx, run, { failures = false, failedIds = false, failedTrials = false, failedAt = false, outageSince = false })
	end
	if beganAt > (health.provenAt or 0) then
		update(ctx, run, { provenAt = beganAt })
	end
end

-- `id` is a resource's, or the run's own when no single resource failed.
function Outage.noteFailure(ctx, run, id)
	local health = loadHealth(ctx, run)
	local failures, failedIds = health.failures or 0, health.failedIds or ' '
	if Outage.isSuspected(ctx, run) then
		-- Runs that were under way before the back-off began do not lengthen it.
		local trials = (health.failedTrials or 0) + (run.launch.trial and not run.failedInOutage and 1 or 0)
		update(ctx, run, { failures = failures + 1, failedTrials = trials })
	elseif not string.find(failedIds, ' ' .. id .. ' ', 1, true) then
		update(ctx, run, { failures = failures + 1, failedIds = failedIds .. id .. ' ' })
		if Outage.isSuspected(ctx, run) then
			announce(ctx, run, 'outageBegan', 'The workflow "%s" has failed %d times in a row, and backs off')
		end
	end
	run.failedInOutage = Outage.isSuspected(ctx, run) or nil
	update(ctx, run, { failedAt = ctx.now, outageSince = run.failedInOutage and (health.outageSince or ctx.now) })
end

-- Notes a resource's system failure, and returns whether it is put down to an outage.
function Outage.excuses(ctx, r, run)
	if not run.launch then
		return false
	elseif Outage.isEvidence(r, run) then
		run.judged = true
		Runs.save(ctx, run)
		if isBadData(ctx, r, run) then
			return false
		end
		r.extra.failedAt = r.extra.failedAt or ctx.now
		Outage.noteFailure(ctx, run, r.extra.burst or r.id)
	end
	local since = loadHealth(ctx, run).outageSince
	return since and ctx.now - since < (run.launch.outageMs or 0)
end

-- Where the next trial looks: at the back (1), then at 1/2, 1/4, 3/4, 1/8 and so on.
function Outage.trialPosition(ctx, run)
	local trials, position, step = loadHealth(ctx, run).failedTrials or 0, 0, 0.5
	while trials > 0 do
		position, trials, step = position + trials % 2 * step, math.floor(trials / 2), step / 2
	end
	return position > 0 and position or 1
end

-- The first that has not failed yet, or else the first that is not known to be bad.
function Outage.bestTrial(ctx, records, run)
	local second
	for _, r in ipairs(records) do
		if not r.extra.failedAt then
			return r
		end
		second = second or not isBadData(ctx, r, run) and r
	end
	return second or records[1]
end

-- Slow failures could use up a few resources before a fifth is tried. So once two have failed,
-- a last attempt waits until others have shown whether the system is up.
function Outage.sparesLastAttempt(ctx, r, run)
	return run.launch and r.left == '1' and r.extra.failedAt and (loadHealth(ctx, run).failures or 0) > 1
		and not isBadData(ctx, r, run)
end

return Outage
