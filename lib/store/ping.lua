-- Shows that this user may run scripts, write and publish, and that the stored format is ours.
return function(ctx)
	redis.call('HDEL', ctx.keys.catalog, '')
	ctx:publish('')
end
