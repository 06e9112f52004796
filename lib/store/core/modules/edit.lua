-- Marks records as changed. What a commit itself needs uses this, and all else records.lua, which sets `commit`.
local Indexes = require('core/modules/indexes')
local Layout = require('core/modules/layout')
local Queues = require('queues/modules/queues')

local Edit = {}

local MAX_HISTORY = 50

-- Has a new or changed record written at the next commit.
function Edit.markDirty(ctx, r)
	local dirty = ctx.dirtyRecords
	r.dirty, dirty[#dirty + 1], ctx.writeRecords = true, r, Edit.commit
end

function Edit.edit(ctx, r)
	if r.dirty then
		return
	end
	if not r.queue.changed then
		Queues.change(ctx, r.queue)
	end
	Indexes.update(ctx, r, false)
	Edit.markDirty(ctx, r)
	if r.extra.watched then
		r.extra.watched = nil
		ctx:publish(r.id)
	end
end

-- Most resources never pass version 3, and a look-up is quicker than parsing and formatting a number.
local EARLY_VERSIONS = { ['0'] = '1', ['1'] = '2', ['2'] = '3' }

-- Times are read from the history, so what its first line says of them must outlast it; see core/times.ts.
local function keepTimesOfFirst(r)
	local time, event = string.match(r.history, '^\n(%d+),"(%a+)"')
	local earlier = event ~= 'replaced' and r.extra.earlier or {}
	if Layout.startsHandling[event] then
		earlier.startedAt, earlier.takenAt = earlier.startedAt or tonumber(time), event == 'taken' and tonumber(time) or earlier.takenAt
	elseif Layout.endsHandling[event] and earlier.takenAt then
		earlier.handlingMs, earlier.takenAt = (earlier.handlingMs or 0) + time - earlier.takenAt, nil
	end
	r.extra.earlier = next(earlier) and earlier or nil
end

-- An edit that goes into the history and raises the version.
function Edit.change(ctx, r, event, actor, details)
	Edit.edit(ctx, r)
	local version, history = EARLY_VERSIONS[r.version], r.history
	if not version and r.version + 1 > MAX_HISTORY then
		keepTimesOfFirst(r)
		history = string.sub(history, (string.find(history, '\n', 2, true)))
	end
	r.version = version or string.format('%d', r.version + 1)
	r.history = history .. '\n' .. ctx.nowText .. ',"' .. event .. '",' .. actor .. (details and ',' .. cjson.encode(details) or '')
end

return Edit
