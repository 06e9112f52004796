-- Completes, fails or postpones one resource, and creates what it hands off in the same step.
-- In: id, as, reason, result, replaceResult, notBefore, delayMs, holdBack, handOff. Out: { added, repeated }.
-- Also refuses: resourceFinished, contradiction, handedOff, locked, rewritten, setAside, noGroup, reusable.
local Closing = require('resources/modules/closing')
local Context = require('core/modules/context')
local Inbox = require('resources/modules/inbox')
local Record = require('core/modules/record')
local Records = require('core/modules/records')
local onOneResource = require('resources/modules/one-resource')

local MAX_HAND_OFF_KEYS = 100

-- How the resource already stands closed, as far as this run is concerned.
local function closedAs(r, run)
	if not Record.isOpen(r) then
		return r.status
	end
	return r.extra.retriedBy == run.id and 'failed' or nil
end

-- Whether the request has a hand-off that is still to be made. An entry of `made` is a digest of the
-- content and one of the scope. Only one run hands off from a resource, or its work would be passed on twice.
local function needsHandOff(r, request, run, isRepeat)
	local earlier = r.extra.handOffs
	if not request.handOff or not isRepeat then
		return request.handOff ~= nil
	elseif not earlier then
		-- The failure that was final may not be this run's.
		return request.as ~= 'retry'
	end
	local part = earlier.run == run.id and request.handOff.key[2] and 2 or 1
	for _, key in ipairs(earlier.made) do
		if key[part] == request.handOff.key[part] then
			return false
		end
	end
	if earlier.run ~= run.id and request.as ~= 'retry' then
		Context.refuse('handedOff', { id = r.id })
	end
	return earlier.run == run.id
end

local function handOff(ctx, r, request, run)
	local made = r.extra.handOffs and r.extra.handOffs.made or {}
	Records.edit(ctx, r)
	r.extra.handOffs = { run = run.id, made = { request.handOff.key, unpack(made, 1, math.min(#made, MAX_HAND_OFF_KEYS - 1)) } }
	return Inbox.handOff(ctx, request.handOff, request, { id = r.id })
end

return onOneResource('results', function(ctx, request, r, run)
	if r.queue.state.reusable and request.as ~= 'postponed' then
		Context.refuse('reusable', { id = r.id })
	end
	local closed = request.as ~= 'postponed' and closedAs(r, run)
	if not closed then
		Closing.requireClosable(ctx, r, request)
	elseif not (request.as == 'retry' and closed == 'failed' or request.as == r.status) then
		Context.refuse('contradiction', { id = r.id, status = Record.isOpen(r) and 'failed with a retry' or closed })
	end
	if request.handOff then
		Inbox.requireRoom(ctx, request.handOff)
	end
	local handsOff = needsHandOff(r, request, run, closed)
	if handsOff then
		Inbox.requireStaged(ctx, request.handOff)
	end

	if not closed then
		Closing.close(ctx, r, request, request.actor, run)
		if Record.isOpen(r) and request.as == 'retry' then
			r.extra.retriedBy = run.id
		end
	elseif request.result and (request.replaceResult or redis.call('HEXISTS', r.queue.keys.results, r.id) == 0) then
		Records.change(ctx, r, 'modified', request.actor, { fields = { 'result' } })
		Closing.storeResult(ctx, r, request.result)
	end
	return { added = handsOff and not Record.isOpen(r) and handOff(ctx, r, request, run) or nil, repeated = closed and true or nil }
end)
