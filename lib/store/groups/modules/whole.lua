-- Which resources go to a run that takes a whole group. `filter` is one that gathers.
local Bursts = require('groups/modules/bursts')
local Indexes = require('core/modules/indexes')
local Keys = require('core/modules/keys')
local Layout = require('core/modules/layout')
local Record = require('core/modules/record')
local Records = require('core/modules/records')

local Whole = {}

local PAGE = 250

-- Calls `act` for each of the `most` that follow the record in its group, up to the first that the
-- filter leaves out. Returns true if it stopped early to keep the script short.
function Whole.eachAfter(ctx, r, filter, most, act)
	local count = math.min(most, PAGE)
	local ids, done = r.extra.group and count > 0 and Bursts.following(r, count) or {}, 0
	for position, following in Records.each(ctx, r.queue, ids) do
		if not Indexes.matchesView(filter, Indexes.setOf(following.extra.tags)) then
			return false
		end
		act(following)
		done = position
	end
	return done < #ids or (done == PAGE and most > PAGE)
end

-- The group's last latest cannot be put back after this one, if it has failed.
local function noteLatest(ctx, r)
	local failedId = redis.call('ZRANGE', Keys.place(r.queue, 'failed', Layout.latestTag .. r.extra.group), 0, 0)[1]
	if Record.isOlder(failedId, r.id) then
		local failed = Records.load(r.queue, failedId)
		Records.edit(ctx, failed)
		failed.extra.wasLatest, failed.extra.overtakenBy = nil, r.id
	end
	Records.edit(ctx, r)
	r.extra.wasLatest = true
end

-- Sets aside all but the newest, from `first` on, and returns that one. Nil if there are more than one
-- call can do, and the next goes on from there. An editor test leaves the older ones as they are.
function Whole.supersede(ctx, first, filter, run, actor)
	local latest = first
	local more = Whole.eachAfter(ctx, first, filter, math.huge, function(newer)
		if not run.test then
			Records.change(ctx, latest, 'superseded', actor)
			latest.extra.supersededBy, latest.extra.blocked, latest.extra.wasLatest = newer.id, true, nil
		end
		latest = newer
	end)
	if latest.extra.group and not (run.test or more) then
		noteLatest(ctx, latest)
	end
	return (run.test or not more) and latest or nil
end

return Whole
