-- A scan asks which copies were given up, so that it saves those files again.
CREATE INDEX given_up_blobs ON blobs (digest) WHERE stored = 0;
-- The rows that list the chunks of large content.
CREATE INDEX chunked_blobs ON blobs (digest) WHERE size > 1048576 AND data IS NOT NULL;
