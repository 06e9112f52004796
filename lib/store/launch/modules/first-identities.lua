-- Steps of the migration from format 1, which knew workflows by name alone. They work out from the
-- runs which workflow each condition belongs to; see lib/model/launch-identity.ts.
local LaunchedRuns = require('launch/modules/launched-runs')
local Runs = require('runs/modules/runs')

local FirstIdentities = {}

local PAGE = 100

-- Calls `act(field, value)` for a page of a hash. Nil after the last. An entry may come twice.
local function scanPage(key, cursor, act)
	local found = redis.call('HSCAN', key, cursor or '0', 'COUNT', PAGE)
	for position = 1, #found[2], 2 do
		act(found[2][position], found[2][position + 1])
	end
	return found[1] ~= '0' and found[1] or nil
end

-- Nil for text that Lua cannot read, which must not stop the migration.
local function decode(text)
	local readable, value = pcall(cjson.decode, text)
	return readable and value or nil
end

local function loadIdentity(ctx, storedActor)
	local actor = decode(storedActor) or {}
	local workflowId, instanceUrl = actor[3], actor[5]
	if (workflowId or '') == '' then
		return nil
	end
	local id = string.match(workflowId, '^%d+$') and workflowId .. ' ' .. (instanceUrl or '') or workflowId
	local stored = redis.call('HGET', ctx:launchKey('identities'), id)
	return stored and cjson.decode(stored) or { id = id, workflowId = workflowId, instanceUrl = instanceUrl, names = {}, conditions = {} }
end

local function latestRun(ctx, conditionId)
	local liveId = redis.call('ZRANGE', ctx:launchKey('runs', conditionId), 0, 0)[1]
	local ended = redis.call('ZRANGE', ctx:launchKey('history', conditionId), -1, -1)[1]
	return liveId and Runs.load(ctx, liveId) or ended and decode(ended)
end

-- The first workflow of a name keeps it as its key. Until `finish`, `claims` notes who has what.
local function claimKey(ctx, name, id)
	redis.call('HSETNX', ctx:launchKey('claims'), 'name:' .. name, id)
	if redis.call('HGET', ctx:launchKey('claims'), 'name:' .. name) == id then
		return name
	end
	local key, succeeded = name .. '#' .. id, redis.call('HGET', ctx:launchKey('workflow', name), 'succeeded')
	if succeeded then
		redis.call('HSET', ctx:launchKey('workflow', key), 'succeeded', succeeded)
	end
	return key
end

function FirstIdentities.findOwners(ctx, cursor)
	return scanPage(ctx:launchKey('histories'), cursor, function(conditionId, storedAbout)
		local run, about = latestRun(ctx, conditionId), decode(storedAbout)
		local identity = run and about and loadIdentity(ctx, run.actor)
		if not identity or redis.call('HSETNX', ctx:launchKey('claims'), conditionId, run.actor) == 0 then
			return
		end
		-- A workflow that was renamed left conditions under several names. The one last used counts.
		local isLatest = run.startedAt >= (identity.startedAt or 0)
		if isLatest then
			identity.key, identity.startedAt = claimKey(ctx, about.workflow, identity.id), run.startedAt
		end
		table.insert(identity.names, isLatest and 1 or #identity.names + 1, about.workflow)
		table.insert(identity.conditions, { id = conditionId })
		redis.call('HSET', ctx:launchKey('identities'), identity.id, cjson.encode(identity))
	end)
end

function FirstIdentities.recountRuns(ctx, cursor)
	return scanPage(ctx.keys.runs, cursor, function(id)
		local run = Runs.load(ctx, id)
		if not run.launch then
			return
		end
		local identity = loadIdentity(ctx, run.actor)
		if not (identity and identity.key) then
			-- The run of a copy counts for the owner of its condition.
			identity = loadIdentity(ctx, redis.call('HGET', ctx:launchKey('claims'), run.launch.condition) or '[]')
		end
		if identity and identity.key ~= run.launch.workflow then
			LaunchedRuns.move(ctx, run, run.launch.condition, identity.key)
			Runs.save(ctx, run)
		end
	end)
end

function FirstIdentities.finish(ctx)
	redis.call('UNLINK', ctx:launchKey('claims'))
end

return FirstIdentities
