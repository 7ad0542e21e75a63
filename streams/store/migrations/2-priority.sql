ALTER TABLE results ADD COLUMN priority REAL NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN checkable REAL;
ALTER TABLE results ADD COLUMN name TEXT;
ALTER TABLE results ADD COLUMN role TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE results ADD COLUMN "end" REAL;
UPDATE results SET priority = probability, role = iif(moderator, 'moderator', 'unknown');
UPDATE details SET result = json_set(result, '$.role', 'moderator')
WHERE id IN (SELECT id FROM results WHERE moderator);
ALTER TABLE results DROP COLUMN moderator;
