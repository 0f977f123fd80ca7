-- What one event of a host leaves for a later one. See store/host_notes.py.
CREATE TABLE host_notes (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (conversation, kind, text)
);
