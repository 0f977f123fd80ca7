-- See history/turns.py for the states.
ALTER TABLE calls ADD COLUMN state TEXT NOT NULL DEFAULT 'running';
UPDATE calls SET state = 'done' WHERE closed IS NOT NULL;
ALTER TABLE calls ADD COLUMN cwd TEXT;
ALTER TABLE calls ADD COLUMN summary TEXT NOT NULL DEFAULT '';  -- its command or its path, with tokens hidden
ALTER TABLE calls RENAME COLUMN lingers TO may_still_write;
CREATE INDEX calls_by_host_id ON calls (host_id);
