CREATE TABLE IF NOT EXISTS snapshots (
    number INTEGER PRIMARY KEY,
    home TEXT NOT NULL,  -- the real path of the DSH home, folded
    id TEXT NOT NULL,
    at REAL NOT NULL,
    label TEXT NOT NULL,
    excluded TEXT NOT NULL,  -- JSON
    size INTEGER NOT NULL,  -- how many rows it has in snapshot_files
    backup INTEGER NOT NULL,  -- it holds only what one restore replaced
    good INTEGER NOT NULL DEFAULT 0,  -- the home's last-known-good
    UNIQUE (home, id)
);

CREATE TABLE IF NOT EXISTS snapshot_files (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    name TEXT NOT NULL,  -- from the home with forward slashes, or absolute if a link led out of it
    version TEXT NOT NULL,  -- JSON; null in a backup, for a file that the restore created
    digest TEXT REFERENCES blobs,
    link TEXT,  -- the file that links here, if that is the only reason this one is held
    PRIMARY KEY (snapshot, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS snapshot_files_by_digest ON snapshot_files (digest);

-- What has been imported from the JavaScript plugin. A mark outlives its record, so nothing comes in twice.
CREATE TABLE IF NOT EXISTS imported (mark TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
