#!lua flags=allow-oom
-- Shows a page of the resources whose reference starts with a prefix.
-- In: prefix, after. Out: { after }, unless it was the last page.
--@safe-to-repeat
--@include records

local PAGE = 500

return serveQueue(function(request, queue)
	local from = request.after and '(' .. request.after or '[' .. request.prefix
	local entries = call('ZRANGEBYLEX', queue.keys.byReference, from, '(' .. request.prefix .. '\255', 'LIMIT', 0, PAGE)
	local ids = {}
	for position, entry in ipairs(entries) do
		ids[position] = string.sub(entry, string.find(entry, '\0', 1, true) + 1)
	end
	for _, r in ipairs(loadAll(queue, ids)) do
		show(r)
	end
	return { after = entries[PAGE] }
end)
