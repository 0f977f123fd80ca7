-- Git's own data. A repository is one git folder, with all of its linked work trees.

CREATE TABLE git_repositories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- its objects are kept in git/<id>/
    path TEXT NOT NULL UNIQUE,  -- where it was seen; one that is moved becomes another
    stamp TEXT NOT NULL DEFAULT '',  -- of all that it holds, when its latest state was checked
    folders TEXT NOT NULL DEFAULT '{}'  -- JSON: the stamp of each folder of objects
);

CREATE TABLE git_states (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository INTEGER NOT NULL REFERENCES git_repositories ON DELETE CASCADE,
    at REAL NOT NULL,
    identity TEXT NOT NULL,  -- differs once the folder has been made anew
    heads TEXT NOT NULL  -- JSON: the commit that each work tree's HEAD is at
);
CREATE INDEX git_states_by_repository ON git_states (repository, id);

-- A row of the next two tables belongs to each of its repository's states from `since` on, and before `until`.
CREATE TABLE git_files (
    repository INTEGER NOT NULL REFERENCES git_repositories ON DELETE CASCADE,
    name TEXT NOT NULL,  -- within the git folder, with /
    since INTEGER NOT NULL,
    until INTEGER,
    stamp TEXT NOT NULL,
    digest TEXT REFERENCES blobs,  -- NULL for a link
    mode INTEGER NOT NULL,
    target TEXT,
    PRIMARY KEY (repository, name, since)
) WITHOUT ROWID;
CREATE INDEX git_files_by_digest ON git_files (digest);

CREATE TABLE git_objects (
    repository INTEGER NOT NULL REFERENCES git_repositories ON DELETE CASCADE,
    name TEXT NOT NULL,  -- a loose object, or a file of a pack
    since INTEGER NOT NULL,
    until INTEGER,
    inode TEXT NOT NULL,
    size INTEGER NOT NULL,
    kept INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, name, since)
) WITHOUT ROWID;
CREATE INDEX git_objects_to_keep ON git_objects (repository) WHERE NOT kept AND until IS NULL;

-- The states of all the repositories of one root, at one moment.
CREATE TABLE git_points (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL);

CREATE TABLE git_places (
    point INTEGER NOT NULL REFERENCES git_points ON DELETE CASCADE,
    folder TEXT NOT NULL,  -- the git folder: relative to the root, or absolute if it lies outside
    state INTEGER NOT NULL REFERENCES git_states,
    tops TEXT NOT NULL,  -- JSON: for '' and each 'worktrees/NAME/' that is in use, the work tree, spelt in the same way
    PRIMARY KEY (point, folder)
) WITHOUT ROWID;
CREATE INDEX git_places_by_state ON git_places (state);
