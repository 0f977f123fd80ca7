-- Times are seconds since the epoch.

CREATE TABLE IF NOT EXISTS conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    workspace TEXT NOT NULL,
    started REAL NOT NULL,
    note TEXT,  -- what the model has yet to be told
    UNIQUE (host, session)
);

CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    prompt TEXT NOT NULL,  -- its first line
    started REAL NOT NULL,
    extensions INTEGER NOT NULL DEFAULT 0,  -- how many more budgets the person has given it
    told INTEGER NOT NULL DEFAULT 0  -- the last call that the person has had a notice about
);
CREATE INDEX IF NOT EXISTS turns_by_conversation ON turns (conversation);

CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    subagent TEXT NOT NULL,
    host_id TEXT NOT NULL,
    tool TEXT NOT NULL,
    host_pid INTEGER,  -- set if the call can start programs
    writes INTEGER NOT NULL,  -- it may change files
    complete INTEGER NOT NULL DEFAULT 1,  -- all its changes were foreseen
    lingers INTEGER NOT NULL DEFAULT 0,  -- it may go on writing after it is closed
    approved TEXT NOT NULL DEFAULT '[]',  -- JSON: what the person's consent covered
    request TEXT,  -- the approval that the host is asking for
    shell_id TEXT,
    shell_cwd TEXT,
    opened REAL NOT NULL,
    closed REAL
);
CREATE INDEX IF NOT EXISTS calls_by_turn ON calls (turn);
CREATE INDEX IF NOT EXISTS open_calls ON calls (turn) WHERE closed IS NULL;
CREATE INDEX IF NOT EXISTS unsettled_calls ON calls (turn) WHERE closed IS NULL OR lingers;

CREATE TABLE IF NOT EXISTS hosts (name TEXT PRIMARY KEY, seen REAL NOT NULL);
