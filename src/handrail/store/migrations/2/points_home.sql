-- The roots that are a home folder.
CREATE TABLE homes (
    root INTEGER PRIMARY KEY REFERENCES roots ON DELETE CASCADE,
    state TEXT NOT NULL  -- JSON: see history/home/records.py
);

-- The calls that have left a job whose doings in the home folder have not all been seen.
CREATE TABLE home_jobs (
    call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE
);

-- The folders, and at the top of the home folder the files, whose private files a program keeps rewriting.
CREATE TABLE restless (
    path TEXT PRIMARY KEY
);

-- Never their content.
CREATE TABLE credentials (
    path TEXT NOT NULL UNIQUE,
    stamp TEXT NOT NULL,
    checksum TEXT NOT NULL,
    size INTEGER NOT NULL,
    known INTEGER NOT NULL  -- by its place, name or content; otherwise only by its mode
);
