-- Tells an outage from bad data, for the runs that a launch condition started. What it knows is in
-- the condition's memory; see Memory in lib/model/launch-snapshot.ts.
--@include records
--@include runs

-- lib/launch/decision/caps.ts backs off from the same number.
local outage = { FAILURES = 5, SAMPLE = 50 }

eachCall(function()
	outage.loaded, outage.unsaved = {}, {}
end)

local HEALTH_FIELDS = { 'failures', 'failedIds', 'failedTrials', 'failedAt', 'outageSince', 'provenAt' }

function outage.health(run)
	local condition = run.launch.condition
	local health = outage.loaded[condition]
	if not health then
		health = {}
		for position, value in ipairs(call('HMGET', launchKey('memory', condition), unpack(HEALTH_FIELDS))) do
			local field = HEALTH_FIELDS[position]
			health[field] = field == 'failedIds' and value or tonumber(value)
		end
		outage.loaded[condition] = health
	end
	return health
end

-- `changes` maps a field to its new value, or to false.
function outage.update(run, changes)
	local health, key = outage.health(run), launchKey('memory', run.launch.condition)
	local unsaved = outage.unsaved[key] or {}
	for field, value in pairs(changes) do
		if health[field] ~= (value or nil) then
			health[field], unsaved[field], outage.unsaved[key] = value or nil, value, unsaved
		end
	end
end

writers[#writers + 1] = function()
	for key, changes in pairs(outage.unsaved) do
		local written = {}
		for field, value in pairs(changes) do
			if value then
				stage(written, 'HSET', key, field, type(value) == 'number' and string.format('%d', value) or value)
			else
				call('HDEL', key, field)
			end
		end
		flush(written)
		outage.unsaved[key] = nil
	end
end

function outage.isSuspected(run)
	return run.launch ~= nil and (outage.health(run).failures or 0) >= outage.FAILURES
end

function outage.handsOverResources(run)
	return run.launch.mode == 'resource' or run.launch.mode == 'batch'
end

-- A resource that the workflow takes on the side says nothing about the trigger's work.
function outage.isEvidence(r, run)
	return run.launch and r.taker == run.id and (r.x.auto or not outage.handsOverResources(run))
end

-- Work that began after its first failure has succeeded. What was already under way proves nothing:
-- it may have got through just before the outage, and a batch's items run in no known order.
function outage.isBadData(r, run)
	return r.x.failedAt and (outage.health(run).provenAt or 0) >= r.x.failedAt
end

function outage.noteSuccess(run, beganAt)
	local health = outage.health(run)
	if outage.isSuspected(run) then
		publish('launch:condition:' .. run.launch.condition)
	end
	if health.failures then
		outage.update(run, { failures = false, failedIds = false, failedTrials = false, failedAt = false, outageSince = false })
	end
	if beganAt > (health.provenAt or 0) then
		outage.update(run, { provenAt = beganAt })
	end
end

-- `id` is a resource's, or the run's own when no single resource failed.
function outage.noteFailure(run, id)
	local health = outage.health(run)
	local failures, failedIds = health.failures or 0, health.failedIds or ' '
	if outage.isSuspected(run) then
		-- Runs that were under way before the back-off began do not lengthen it.
		local trials = (health.failedTrials or 0) + (run.launch.trial and not run.failedInOutage and 1 or 0)
		outage.update(run, { failures = failures + 1, failedTrials = trials })
	elseif not string.find(failedIds, ' ' .. id .. ' ', 1, true) then
		outage.update(run, { failures = failures + 1, failedIds = failedIds .. id .. ' ' })
	end
	run.failedInOutage = outage.isSuspected(run) or nil
	outage.update(run, { failedAt = now, outageSince = run.failedInOutage and (health.outageSince or now) })
end

-- Notes a resource's system failure, and returns whether it is put down to an outage.
function outage.excuses(r, run)
	if not run.launch then
		return false
	elseif outage.isEvidence(r, run) then
		run.judged = true
		saveRun(run)
		if outage.isBadData(r, run) then
			return false
		end
		r.x.failedAt = r.x.failedAt or now
		outage.noteFailure(run, r.id)
	end
	local since = outage.health(run).outageSince
	return since and now - since < (run.launch.outageMs or 0)
end

-- Where the next trial looks: at the back (1), then at 1/2, 1/4, 3/4, 1/8 and so on.
function outage.trialPosition(run)
	local trials, position, step = outage.health(run).failedTrials or 0, 0, 0.5
	while trials > 0 do
		position, trials, step = position + trials % 2 * step, math.floor(trials / 2), step / 2
	end
	return position > 0 and position or 1
end

-- The first that has not failed yet, or else the first that is not known to be bad.
function outage.bestTrial(records, run)
	local second
	for _, r in ipairs(records) do
		if not r.x.failedAt then
			return r
		end
		second = second or not outage.isBadData(r, run) and r
	end
	return second or records[1]
end

-- Slow failures could use up a few resources before a fifth is tried. So once two have failed,
-- a last attempt waits until others have shown whether the system is up.
function outage.sparesLastAttempt(r, run)
	return run.launch and r.left == '1' and r.x.failedAt and (outage.health(run).failures or 0) > 1
		and not outage.isBadData(r, run)
end
