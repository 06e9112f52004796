-- Stores a page of a large hand-off, ahead of the close that commits it.
-- In: run, id, page, next (its queue's next page), items (JSON), keyId (theirs), blobs (how many).
local Inbox = require('resources/modules/inbox')

return Inbox.stage
