-- What the timeline needs to give a page without reading the rest.
CREATE INDEX turns_by_time ON turns (started);
CREATE INDEX changes_by_person ON changes (root, point) WHERE author = 'person';

-- What the notices have told of. Finding it takes git and both contents, so it is found once.
CREATE TABLE losses (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    path TEXT NOT NULL,  -- from the workspace if it lies inside
    damage TEXT NOT NULL,
    lines INTEGER NOT NULL,
    PRIMARY KEY (turn, path)
) WITHOUT ROWID;
