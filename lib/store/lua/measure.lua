#!lua flags=allow-oom
-- Counts what stretches of the indexes hold.
-- In: choices [[{ place, tag, min, max }]], references (prefixes). Out: { sizes, referenced }.
--@safe-to-repeat
--@include queues

return serveQueue(function(request, queue)
	local sizes, referenced = {}, 0
	for position, sources in ipairs(request.choices) do
		sizes[position] = 0
		for _, source in ipairs(sources) do
			sizes[position] = sizes[position] + call('ZCOUNT', placeKey(queue, source.place, source.tag), source.min, source.max)
		end
	end
	for _, start in ipairs(request.references) do
		referenced = referenced + call('ZLEXCOUNT', queue.keys.byReference, '[' .. start, '(' .. start .. '\255')
	end
	return { sizes = sizes, referenced = referenced }
end)
