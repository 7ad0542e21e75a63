-- The order of a draw follows from the debate's words, so only its size is kept.
CREATE TABLE samples (debate TEXT PRIMARY KEY, size INTEGER NOT NULL);

-- `occurrence` tells a repeated sentence from its earlier sayings. The last answer stands.
CREATE TABLE sample_answers (
    id INTEGER PRIMARY KEY,
    debate TEXT NOT NULL,
    text TEXT NOT NULL,
    occurrence INTEGER NOT NULL,
    answer TEXT NOT NULL,
    editor TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX sample_answers_by_debate ON sample_answers (debate);
