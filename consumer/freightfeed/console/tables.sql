-- The console's index. Times are seconds since 1970, and each `value` is JSON.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -32768;

-- From the state topic.
CREATE TABLE carriers (carrier TEXT PRIMARY KEY);
CREATE TABLE baselines (
    carrier, format, is_current, version, is_learning, value, PRIMARY KEY (carrier, format)
);
CREATE TABLE entries (id TEXT PRIMARY KEY, value);
CREATE TABLE open (id TEXT PRIMARY KEY, cause, carrier, outcome, arrived_at, invoices);
CREATE INDEX open_by_cause ON open (cause);
CREATE INDEX open_by_carrier ON open (carrier);
CREATE TABLE set_aside (carrier, partition, offset, value, PRIMARY KEY (partition, offset));

-- Files that are no delivery yet: on the work topic past its position, or set aside in the state.
CREATE TABLE waiting_files (
    partition, offset, is_set_aside, sent_at, carrier, name, words,
    PRIMARY KEY (partition, is_set_aside, offset)
);

-- From the deliveries and shape-changes topics: each message, and what a timeline says of it.
CREATE TABLE outcomes (id, at, origin, value, PRIMARY KEY (id, at, origin));
CREATE TABLE changes (id, at, value, PRIMARY KEY (id, at));
CREATE TABLE marks (carrier, at, id, kind, text, PRIMARY KEY (carrier, at, id, kind)) WITHOUT ROWID;

-- Each delivery's latest status; `is_original` is false for a `duplicate` or `ignored` one. A search
-- looks in `words`, and reads all the rows, so they are narrow.
CREATE TABLE files (
    id TEXT PRIMARY KEY, carrier, name, arrived_at, words,
    is_original, at, status, reason, invoices, flagged, unbalanced
);
CREATE INDEX files_by_time ON files (arrived_at);
CREATE INDEX files_by_carrier ON files (carrier, arrived_at);
CREATE INDEX good_files ON files (carrier, arrived_at) WHERE status = 'published';

-- Running totals of those, so that a plot costs the same for any number of files.
CREATE TABLE days (
    carrier, day, status, invoices, flagged, unbalanced, PRIMARY KEY (carrier, day, status)
) WITHOUT ROWID;
-- SQLite has no procedures. An insert into this view adds a file to `days`, or subtracts it.
CREATE VIEW counting (sign, carrier, arrived_at, status, invoices, flagged, unbalanced) AS
    SELECT 0, 0, 0, 0, 0, 0, 0;
CREATE TRIGGER count_file INSTEAD OF INSERT ON counting
WHEN new.status IN ('published', 'held') BEGIN
    INSERT INTO days VALUES (
        new.carrier, CAST(new.arrived_at / 86400 AS INTEGER), new.status,
        new.sign * new.invoices, new.sign * new.flagged, new.sign * new.unbalanced
    ) ON CONFLICT DO UPDATE SET
        invoices = invoices + excluded.invoices,
        flagged = flagged + excluded.flagged,
        unbalanced = unbalanced + excluded.unbalanced;
END;
CREATE TRIGGER file_added AFTER INSERT ON files BEGIN
    INSERT INTO counting VALUES
        (1, new.carrier, new.arrived_at, new.status, new.invoices, new.flagged, new.unbalanced);
END;
CREATE TRIGGER file_changed AFTER UPDATE OF status ON files BEGIN
    INSERT INTO counting VALUES
        (-1, old.carrier, old.arrived_at, old.status, old.invoices, old.flagged, old.unbalanced),
        (1, new.carrier, new.arrived_at, new.status, new.invoices, new.flagged, new.unbalanced);
END;
