-- A rewind may now take back several turns, or one path and no turn, and it stays on record once it is redone.

DROP INDEX rewinds_by_turn;
DROP INDEX unfinished_rewinds;
ALTER TABLE rewinds RENAME TO rewinds_1;

CREATE TABLE rewinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER REFERENCES turns ON DELETE CASCADE,  -- the earliest that it takes back; NULL for an undo
    workspace TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,  -- rewind or undo
    state TEXT NOT NULL,  -- rewinding, rewound, redoing or redone
    details TEXT NOT NULL  -- JSON: what goes with its steps
);
CREATE INDEX rewinds_by_turn ON rewinds (turn);
CREATE INDEX rewinds_by_workspace ON rewinds (workspace, id);
CREATE INDEX unfinished_rewinds ON rewinds (id) WHERE state IN ('rewinding', 'redoing');

-- The turns that a rewind has wholly taken back, until it is redone.
CREATE TABLE rewound_turns (
    rewind INTEGER NOT NULL REFERENCES rewinds ON DELETE CASCADE,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    PRIMARY KEY (turn, rewind)
) WITHOUT ROWID;
CREATE INDEX rewound_turns_by_rewind ON rewound_turns (rewind);

INSERT INTO rewinds (id, turn, workspace, at, kind, state, details)
    SELECT old.id, old.turn, conversations.workspace, old.at, 'rewind', old.state, old.errands FROM rewinds_1 AS old
    JOIN turns ON turns.id = old.turn JOIN conversations ON conversations.id = turns.conversation;
INSERT INTO rewound_turns (rewind, turn) SELECT id, turn FROM rewinds_1 WHERE whole;
DROP TABLE rewinds_1;
