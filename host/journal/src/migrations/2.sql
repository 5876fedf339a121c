ALTER TABLE jobs ADD progress TEXT; -- JSON; null until a job of format 1 has run again
ALTER TABLE jobs ADD staged TEXT; -- JSON

-- The records that an entry or page last gave: a hash of their text, and their fingerprints.
ALTER TABLE done ADD records INTEGER;
ALTER TABLE done ADD fingerprints TEXT NOT NULL DEFAULT '[]'; -- JSON
INSERT INTO done (job, key, hash, records)
    SELECT job, substr(key, 12), 0, hash FROM done WHERE key GLOB 'records of *'
    ON CONFLICT DO UPDATE SET records = excluded.records;
DELETE FROM done WHERE key GLOB 'records of *';

-- Other names by which the input behind a key is recognised.
CREATE TABLE aliases (
    job   INTEGER NOT NULL,
    alias TEXT NOT NULL,
    key   TEXT NOT NULL,
    PRIMARY KEY (job, alias)
) STRICT, WITHOUT ROWID;

-- Where an input stood among the keyed records of its job.
ALTER TABLE quarantine ADD position INTEGER NOT NULL DEFAULT 0;

-- A bookmark belongs to a log, whatever file that is in.
ALTER TABLE bookmarks RENAME source TO name;
UPDATE bookmarks SET position = json_set(position, '$.log', name || '@' || (position ->> 'generation'));
UPDATE bookmarks SET name = position ->> 'log';
