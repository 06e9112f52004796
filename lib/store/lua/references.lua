#!lua flags=allow-oom
-- A page of the resources whose reference starts with a prefix.
-- In: prefix, after. Out: { ids, after }, with no `after` on the last page.
--@safe-to-repeat
--@include queues

local PAGE = 1000

return serveQueue(function(request, queue)
	local from = request.after and '(' .. request.after or '[' .. request.prefix
	local entries = call('ZRANGEBYLEX', queue.keys.byReference, from, '(' .. request.prefix .. '\255', 'LIMIT', 0, PAGE)
	local ids = {}
	for position, entry in ipairs(entries) do
		ids[position] = string.sub(entry, string.find(entry, '\0', 1, true) + 1)
	end
	return { ids = ids, after = entries[PAGE] }
end)
