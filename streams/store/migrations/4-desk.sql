-- `was` is the name that the editor replaced. A null role leaves it as it was read.
ALTER TABLE speaker_names ADD COLUMN was TEXT;
ALTER TABLE speaker_names ADD COLUMN role TEXT;
UPDATE speaker_names SET was = heard_as;

-- The review thread that the overlay shows, while it stays confirmed.
CREATE TABLE air (debate TEXT PRIMARY KEY, thread INTEGER NOT NULL);
INSERT INTO air SELECT debate, thread FROM (
    SELECT debate, thread, max(id) FROM reviews
    WHERE id IN (SELECT max(id) FROM reviews GROUP BY debate, thread)
        AND json_extract(review, '$.decision') = 'confirmed'
    GROUP BY debate
);

CREATE TABLE left_out (debate TEXT PRIMARY KEY);

-- An apostrophe ends a word, so that "Trump" finds "Trump's". That of "n't" becomes a letter, so
-- that "won" does not find "won't". Characters 1 and 2 are kept free to mark what was found.
CREATE VIEW searched_text AS SELECT id, replace(replace(replace(replace(replace(
    text, char(1), ' '), char(2), ' '), '’', ''''), 'n''t', 'nʼt'), 'N''T', 'NʼT'
) AS text FROM results;
CREATE VIRTUAL TABLE searched USING fts5(text, content = searched_text, content_rowid = id);
INSERT INTO searched (searched) VALUES ('rebuild');
CREATE TRIGGER index_result AFTER INSERT ON results BEGIN
    INSERT INTO searched (rowid, text) SELECT id, text FROM searched_text WHERE id = new.id;
END;
CREATE TRIGGER unindex_result BEFORE DELETE ON results BEGIN
    INSERT INTO searched (searched, rowid, text)
    SELECT 'delete', id, text FROM searched_text WHERE id = old.id;
END;
