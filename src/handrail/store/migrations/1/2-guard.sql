
CREATE TABLE IF NOT EXISTS charges (
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    subagent TEXT NOT NULL,
    file TEXT,  -- one row for each file, and one without for the call's mutation and bytes
    mutations INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    current INTEGER NOT NULL DEFAULT 1  -- 0 once the host has opened another turn for this agent by itself
);
CREATE INDEX IF NOT EXISTS charges_by_turn ON charges (turn);
CREATE INDEX IF NOT EXISTS charges_by_call ON charges (call);

CREATE TABLE IF NOT EXISTS approvals (
    id TEXT PRIMARY KEY,
    needs TEXT NOT NULL,  -- JSON
    assessment TEXT NOT NULL,
    story TEXT NOT NULL,  -- JSON: the model's own words
    requested_by TEXT NOT NULL,
    granted_by TEXT,
    created REAL NOT NULL,
    granted REAL,
    expires REAL,
    consumed REAL,
    revoked REAL
);

CREATE TABLE IF NOT EXISTS journal (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    caller TEXT,
    tool TEXT,
    target TEXT,
    ref TEXT,
    reason TEXT,
    details TEXT NOT NULL  -- JSON
);
CREATE INDEX IF NOT EXISTS journal_by_kind ON journal (kind, at);
CREATE INDEX IF NOT EXISTS journal_by_time ON journal (at);

CREATE TABLE IF NOT EXISTS blocks (tool TEXT PRIMARY KEY, count INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS attempts (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    refusal TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (conversation, refusal)
);
