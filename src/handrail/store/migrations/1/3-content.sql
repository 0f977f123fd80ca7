-- Any column that REFERENCES blobs keeps its content from pruning.

CREATE TABLE IF NOT EXISTS blobs (
    digest TEXT NOT NULL PRIMARY KEY,  -- SHA-256 of the content, in hex
    size INTEGER NOT NULL,
    stored INTEGER NOT NULL,  -- its size when compressed; 0 once `verify --repair` has given it up
    data BLOB  -- a zstandard frame; NULL if that is the file objects/<digest>
);
CREATE INDEX IF NOT EXISTS large_blobs ON blobs (size, digest) WHERE data IS NULL;

CREATE TABLE IF NOT EXISTS upkeep (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    stored INTEGER NOT NULL DEFAULT 0,  -- the sum of blobs.stored
    pruned REAL NOT NULL DEFAULT 0,
    stored_when_pruned INTEGER NOT NULL DEFAULT 0
);
INSERT OR IGNORE INTO upkeep (id) VALUES (1);
CREATE TRIGGER IF NOT EXISTS blob_added AFTER INSERT ON blobs
    BEGIN UPDATE upkeep SET stored = stored + new.stored; END;
CREATE TRIGGER IF NOT EXISTS blob_replaced AFTER UPDATE ON blobs
    BEGIN UPDATE upkeep SET stored = stored + new.stored - old.stored; END;
CREATE TRIGGER IF NOT EXISTS blob_dropped AFTER DELETE ON blobs
    BEGIN UPDATE upkeep SET stored = stored - old.stored; END;

-- Content that is kept for a time, whether or not a record names it.
CREATE TABLE IF NOT EXISTS holds (
    digest TEXT PRIMARY KEY REFERENCES blobs,
    until REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS checkpoints (
    workspace TEXT PRIMARY KEY,
    used REAL NOT NULL,
    tree TEXT NOT NULL REFERENCES blobs,
    memory TEXT NOT NULL  -- JSON: what spares the next scan work, by a hash of all that it depends on
);

-- What was saved for a call that is not settled yet.
CREATE TABLE IF NOT EXISTS watches (
    call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
    mark INTEGER NOT NULL,  -- the last row of `changes` at that time
    since REAL NOT NULL,
    checkpoint TEXT REFERENCES blobs,
    targets TEXT REFERENCES blobs,  -- a tree too
    plan TEXT NOT NULL  -- JSON
);

CREATE TABLE IF NOT EXISTS skips (
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    path TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (call, path)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- spaced out, so that a change that is found late can go in its place
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    path TEXT NOT NULL,
    old TEXT NOT NULL,  -- a version, as JSON
    new TEXT NOT NULL,
    old_digest TEXT REFERENCES blobs,
    new_digest TEXT REFERENCES blobs,
    observed INTEGER NOT NULL,
    late INTEGER NOT NULL,
    contested INTEGER NOT NULL,
    by_git INTEGER NOT NULL,
    since REAL NOT NULL,  -- when the path was seen to be `old`
    seen REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS changes_by_call ON changes (call);
CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path);
CREATE INDEX IF NOT EXISTS changes_by_old ON changes (old_digest) WHERE old_digest IS NOT NULL;
CREATE INDEX IF NOT EXISTS changes_by_new ON changes (new_digest) WHERE new_digest IS NOT NULL;

CREATE TABLE IF NOT EXISTS ref_changes (
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    repository TEXT NOT NULL,
    name TEXT NOT NULL,  -- HEAD, refs/stash or refs/heads/...
    old TEXT NOT NULL,  -- a commit id, or '' for none
    new TEXT NOT NULL,
    subject TEXT NOT NULL,
    UNIQUE (call, repository, name, old, new)
);

CREATE TABLE IF NOT EXISTS rewinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    at REAL NOT NULL,
    whole INTEGER NOT NULL,  -- not limited by --path
    state TEXT NOT NULL CHECK (state IN ('rewinding', 'rewound', 'redoing')),
    errands TEXT NOT NULL  -- JSON: the trash entries, stashes and branches that go with it
);
CREATE INDEX IF NOT EXISTS rewinds_by_turn ON rewinds (turn);
CREATE INDEX IF NOT EXISTS unfinished_rewinds ON rewinds (id) WHERE state != 'rewound';

-- What a rewind replaced, and with what. With no rewind, the steps of the restore that is under way.
CREATE TABLE IF NOT EXISTS steps (
    rewind INTEGER REFERENCES rewinds ON DELETE CASCADE,
    path TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    old_digest TEXT REFERENCES blobs,
    new_digest TEXT REFERENCES blobs
);
CREATE INDEX IF NOT EXISTS steps_by_rewind ON steps (rewind);
CREATE INDEX IF NOT EXISTS steps_by_old ON steps (old_digest) WHERE old_digest IS NOT NULL;
CREATE INDEX IF NOT EXISTS steps_by_new ON steps (new_digest) WHERE new_digest IS NOT NULL;
