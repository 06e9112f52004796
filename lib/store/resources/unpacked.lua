-- Says what a staged hand-off has added, and forgets it.
-- In: id, pages, queues. Out: for each page, what items.lua returned.
local Inbox = require('resources/modules/inbox')
local Queues = require('queues/modules/queues')

return { findDue = Queues.findDue, handle = Inbox.collect }
