std = 'lua51'
read_globals = { 'redis', 'cjson', 'cmsgpack', 'struct' }
max_line_length = 160
ignore = { '212/_.*' }
