-- A corrected sentence gets a new row in results, and its old reading goes with the old row.
CREATE TABLE second_readings (
    id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
    second_score REAL NOT NULL,
    reading TEXT NOT NULL
);
