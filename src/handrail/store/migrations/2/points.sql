-- The history. Points are only ever appended, and pruning drops the oldest.

DROP INDEX changes_by_call;
DROP INDEX changes_by_path;
DROP INDEX changes_by_old;
DROP INDEX changes_by_new;
ALTER TABLE changes RENAME TO changes_1;
ALTER TABLE checkpoints RENAME TO checkpoints_1;
ALTER TABLE watches RENAME TO watches_1;

CREATE TABLE roots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,  -- where it is now
    sparse INTEGER,  -- a whole disk, of which only the paths are saved that this conversation (0: a rewind) names
    identity TEXT NOT NULL DEFAULT '',  -- what stays the same when the folder is renamed
    used REAL NOT NULL,
    excluded TEXT NOT NULL DEFAULT '[]',  -- JSON: the paths in it that are never copied
    outline TEXT NOT NULL DEFAULT '{}'  -- JSON: what its last scan found beside the tree
);
CREATE UNIQUE INDEX roots_by_path ON roots (path, coalesce(sparse, -1));

CREATE TABLE points (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root INTEGER NOT NULL REFERENCES roots ON DELETE CASCADE,
    at REAL NOT NULL,
    cause TEXT NOT NULL,  -- see history/points.py
    tree TEXT REFERENCES blobs,  -- NULL if it comes from format 1
    git INTEGER REFERENCES git_points
);
CREATE INDEX points_by_root ON points (root, id);
CREATE INDEX points_by_time ON points (at);
CREATE INDEX points_by_tree ON points (tree);
CREATE INDEX points_by_git ON points (git) WHERE git IS NOT NULL;

-- How each point differs from the one before it. A change that any of several turns may have made has a row for each.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    point INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    root INTEGER NOT NULL,  -- the point's
    path TEXT NOT NULL,  -- within the root, with slashes; '' for the root itself
    old TEXT NOT NULL,  -- a version, as JSON
    new TEXT NOT NULL,
    old_digest TEXT REFERENCES blobs,
    new_digest TEXT REFERENCES blobs,
    author TEXT NOT NULL,  -- agent, person or rewind
    turn INTEGER REFERENCES turns ON DELETE CASCADE,  -- set if the author is the agent, as is the call
    call INTEGER REFERENCES calls ON DELETE CASCADE,
    doubt TEXT,  -- why it may not be the agent's: late (its call had no result), job or contested
    foreseen INTEGER NOT NULL DEFAULT 0,
    by_git INTEGER NOT NULL DEFAULT 0,  -- git made it, and holds what was there
    by_edit INTEGER NOT NULL DEFAULT 0,  -- it was foreseen to change only a part of the file
    generated TEXT NOT NULL DEFAULT '',  -- the generated folder that it lies in
    partial INTEGER NOT NULL DEFAULT 0  -- that folder is only partly saved
);
CREATE INDEX changes_by_point ON changes (point);
CREATE INDEX changes_by_path ON changes (path, root);
CREATE INDEX changes_by_turn ON changes (turn, path, root) WHERE turn IS NOT NULL;
CREATE INDEX changes_by_call ON changes (call, path, root) WHERE call IS NOT NULL;
CREATE INDEX changes_by_old ON changes (old_digest) WHERE old_digest IS NOT NULL;
CREATE INDEX changes_by_new ON changes (new_digest) WHERE new_digest IS NOT NULL;

-- The same for git's own data, as far as it is the agent's.
CREATE TABLE git_changes (
    point INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    old INTEGER REFERENCES git_points,
    new INTEGER REFERENCES git_points,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    doubt TEXT
);
CREATE INDEX git_changes_by_point ON git_changes (point);
CREATE INDEX git_changes_by_turn ON git_changes (turn);
CREATE INDEX git_changes_by_call ON git_changes (call);

-- Whatever may be changing files now, apart from the person: a call, a job that it left behind, or a rewind.
CREATE TABLE activities (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call INTEGER REFERENCES calls ON DELETE CASCADE,  -- NULL for a rewind
    state TEXT NOT NULL  -- JSON
);
CREATE INDEX activities_by_call ON activities (call);

ALTER TABLE conversations ADD COLUMN told INTEGER NOT NULL DEFAULT 0;  -- the last point that the person has had a notice about
