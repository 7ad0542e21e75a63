CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(8))));

CREATE TABLE debates (
    id TEXT PRIMARY KEY,
    date TEXT NOT NULL,
    "cast" TEXT NOT NULL DEFAULT '{}',
    kb TEXT,
    state TEXT NOT NULL DEFAULT 'running',
    sentences INTEGER NOT NULL DEFAULT 0,
    opened_at REAL NOT NULL,
    last_input_at REAL
);

-- A null fragment is a flush.
CREATE TABLE inputs (
    debate TEXT NOT NULL REFERENCES debates ON DELETE CASCADE,
    position INTEGER NOT NULL,
    key TEXT,
    fragment TEXT,
    heard_at REAL NOT NULL,
    PRIMARY KEY (debate, position),
    UNIQUE (debate, key)
);

-- The bulk of a result is in details, which keeps scans of the whole archive quick.
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    debate TEXT NOT NULL REFERENCES debates ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    speaker TEXT,
    moderator INTEGER NOT NULL,
    start REAL,
    text TEXT NOT NULL,
    probability REAL NOT NULL,
    flagged INTEGER NOT NULL,
    flag_start INTEGER,
    type TEXT NOT NULL,
    latency REAL NOT NULL,
    UNIQUE (debate, seq)
);

CREATE TABLE details (
    id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
    result TEXT NOT NULL
);

CREATE TABLE dead_letters (
    place TEXT PRIMARY KEY,
    debate TEXT,
    seq INTEGER,
    error TEXT NOT NULL,
    payload TEXT NOT NULL,
    failed_at REAL NOT NULL
);

-- The archive's own labels. A null type means that the sentence was read and held no fallacy.
CREATE TABLE labels (
    debate TEXT NOT NULL,
    seq INTEGER NOT NULL,
    text TEXT NOT NULL,
    type TEXT,
    PRIMARY KEY (debate, seq)
);

-- Editors' work is only ever appended, and outlives a re-analysis. A thread is one flag's history.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    debate TEXT NOT NULL,
    thread INTEGER NOT NULL,
    review TEXT NOT NULL
);
CREATE INDEX reviews_by_thread ON reviews (debate, thread);

CREATE TABLE speaker_names (
    id INTEGER PRIMARY KEY,
    debate TEXT NOT NULL,
    heard_as TEXT NOT NULL,
    name TEXT NOT NULL,
    editor TEXT NOT NULL,
    at REAL NOT NULL
);
