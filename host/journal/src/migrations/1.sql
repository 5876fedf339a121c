-- Times are milliseconds since the Unix epoch. Ids that people see are never reused.

CREATE TABLE runs (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    command   TEXT NOT NULL,
    arguments TEXT NOT NULL, -- JSON
    status    TEXT NOT NULL,
    started   INTEGER NOT NULL,
    finished  INTEGER,
    report    TEXT NOT NULL DEFAULT 'null' -- JSON
) STRICT;
CREATE INDEX runs_by_age ON runs (started);
CREATE INDEX runs_running ON runs (id) WHERE status = 'running';

CREATE TABLE events (
    id   INTEGER PRIMARY KEY,
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at   INTEGER NOT NULL,
    body TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX events_by_run ON events (run);

CREATE TABLE jobs (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    rerun      TEXT NOT NULL, -- JSON
    checkpoint TEXT -- JSON
) STRICT;

CREATE TABLE done (
    job  INTEGER NOT NULL,
    key  TEXT NOT NULL,
    hash INTEGER NOT NULL,
    PRIMARY KEY (job, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE bookmarks (
    job      INTEGER NOT NULL,
    source   TEXT NOT NULL,
    position TEXT NOT NULL, -- JSON
    PRIMARY KEY (job, source)
) STRICT, WITHOUT ROWID;

-- An entry outlives its run, so `run` is not a foreign key.
CREATE TABLE quarantine (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    job         INTEGER NOT NULL REFERENCES jobs,
    key         TEXT NOT NULL,
    run         INTEGER NOT NULL,
    hash        INTEGER NOT NULL,
    dismissed   INTEGER NOT NULL DEFAULT 0,
    error_kind  TEXT NOT NULL,
    error       TEXT NOT NULL,
    origin      TEXT NOT NULL, -- JSON
    source_kind TEXT NOT NULL,
    url         TEXT,
    input       TEXT NOT NULL,
    UNIQUE (job, key)
) STRICT;

CREATE TABLE memos (
    namespace TEXT NOT NULL,
    key       TEXT NOT NULL,
    used      INTEGER NOT NULL,
    value     TEXT NOT NULL, -- JSON
    PRIMARY KEY (namespace, key)
) STRICT;
CREATE INDEX memos_by_age ON memos (used);
