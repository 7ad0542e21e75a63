-- A debate's sound, as clips of Ogg Opus. Times are in seconds. `key` is that of a live clip's input.
CREATE TABLE sound (
    debate TEXT NOT NULL REFERENCES debates ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    key TEXT,
    opus BLOB NOT NULL,
    PRIMARY KEY (debate, start)
);
