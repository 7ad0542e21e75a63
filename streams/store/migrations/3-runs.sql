-- A run is one analysis of a debate. Runs from before they had numbers are run 0.
ALTER TABLE debates ADD COLUMN run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE debates ADD COLUMN model TEXT;
ALTER TABLE debates ADD COLUMN threshold REAL;
ALTER TABLE debates ADD COLUMN reason TEXT;
ALTER TABLE debates ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
-- When another host last reported on a run that it takes in. Null for this host's own runs.
ALTER TABLE debates ADD COLUMN reported_at REAL;

-- Of two outcomes for a sentence the higher revision stands. The digest is of its window.
ALTER TABLE results ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN digest TEXT;
ALTER TABLE results ADD COLUMN lacks_evidence INTEGER NOT NULL DEFAULT 0;
CREATE INDEX results_lacking_evidence ON results (debate, seq) WHERE lacks_evidence;
ALTER TABLE dead_letters ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- What a producer called its message, and the position after which an edit took the input back.
ALTER TABLE inputs ADD COLUMN sent TEXT;
ALTER TABLE inputs ADD COLUMN rewind INTEGER;

-- These two outlive their debate, because Kafka still holds its results and its input.
CREATE TABLE deleted_runs (id TEXT PRIMARY KEY, run INTEGER NOT NULL);
CREATE TABLE bookmarks (
    id TEXT NOT NULL,
    topic TEXT NOT NULL,
    bookmark TEXT NOT NULL,
    PRIMARY KEY (id, topic)
);

UPDATE results SET lacks_evidence = 1
WHERE id IN (SELECT id FROM details WHERE json_extract(result, '$.evidence_status') = 'unavailable');
UPDATE debates SET model = (
    SELECT json_extract(result, '$.model') FROM results JOIN details USING (id)
    WHERE debate = debates.id ORDER BY seq DESC
);
UPDATE debates SET state = 'failed', reason = 'Some or all of its sentences have no result.'
WHERE state = 'finished'
    AND (SELECT count(*) FROM results WHERE debate = debates.id) < max(sentences, 1);
