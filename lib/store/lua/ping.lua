#!lua flags=allow-oom
-- Shows that this user may run scripts, write and publish, and that the stored format is ours.
--@safe-to-repeat
--@include serve

return serve(function()
	call('HDEL', catalogKey, '')
	publish('')
end)
