ALTER TABLE approvals ADD COLUMN command TEXT NOT NULL DEFAULT '';  -- with tokens hidden
ALTER TABLE approvals ADD COLUMN workspace TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN dismissed REAL;  -- when the host's prompt was found to have ended without a yes

-- One row for each time that the person has added a budget.
CREATE TABLE extensions (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    at REAL NOT NULL
);
CREATE INDEX extensions_by_turn ON extensions (turn);
INSERT INTO extensions (turn, at) SELECT id, started FROM turns WHERE extensions > 0;
