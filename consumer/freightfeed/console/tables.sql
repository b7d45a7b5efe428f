-- The console's index. Times are seconds since 1970, and each `value` is JSON.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -32768;

-- From the state topic.
CREATE TABLE latest (carrier TEXT PRIMARY KEY, id, arrived_at, value);
CREATE TABLE baselines (
    carrier, format, is_current, is_learning, files, value, PRIMARY KEY (carrier, format)
);
CREATE TABLE entries (id TEXT PRIMARY KEY, value);
CREATE TABLE open (
    id TEXT PRIMARY KEY, cause, carrier, outcome, arrived_at, invoices, refused_at, is_out_of_reach
);
CREATE INDEX open_by_cause ON open (cause);
CREATE INDEX open_by_carrier ON open (carrier);
CREATE TABLE set_aside (carrier, partition, offset, value, PRIMARY KEY (partition, offset));

-- Files without an outcome yet. The stages are in index.py; `part` numbers an event's files.
CREATE TABLE waiting_files (
    stage, partition, offset, part, origin, sent_at, carrier, name, words,
    PRIMARY KEY (stage, partition, offset, part)
);
CREATE INDEX waiting_by_carrier ON waiting_files (carrier);

-- From the deliveries and shape-changes topics: each message, and what a timeline says of it.
CREATE TABLE outcomes (id, at, origin, value, PRIMARY KEY (id, at, origin));
CREATE TABLE changes (id, at, value, PRIMARY KEY (id, at));
-- Of the files that share a key, the one with the lowest `rank` gives the mark's text.
CREATE TABLE marks (carrier, key, id, rank, at, value, PRIMARY KEY (carrier, key, id));

-- Each delivery's latest status; `is_original` is false for a `duplicate` or `ignored` one, and
-- `place` is a hash of its carrier and address. A search scans `words` in every row, so the rows
-- are kept small to make that fast.
CREATE TABLE files (
    id TEXT PRIMARY KEY, carrier, name, place, words,
    arrived_at, is_original, at, status, reason, duplicate_of, invoices, flagged, unbalanced, repeats
);
CREATE INDEX files_by_place ON files (place, arrived_at);
CREATE INDEX files_by_time ON files (arrived_at);
CREATE INDEX files_by_carrier ON files (carrier, arrived_at);
CREATE INDEX good_files ON files (carrier, arrived_at) WHERE status = 'published';

-- Daily totals of `files`, so that a plot costs the same for any number of files.
CREATE TABLE days (
    carrier, day, status, invoices, flagged, unbalanced, repeats, PRIMARY KEY (carrier, day, status)
) WITHOUT ROWID;
-- SQLite has no procedures. An insert into this view adds a file to `days`, or subtracts it.
CREATE VIEW counting (sign, id) AS SELECT 0, 0;
CREATE TRIGGER count_file INSTEAD OF INSERT ON counting BEGIN
    INSERT INTO days SELECT
        carrier, CAST(arrived_at / 86400 AS INTEGER), status,
        new.sign * invoices, new.sign * flagged, new.sign * unbalanced, new.sign * repeats
    FROM files WHERE id = new.id AND status IN ('published', 'held') ON CONFLICT DO UPDATE SET
        invoices = invoices + excluded.invoices,
        flagged = flagged + excluded.flagged,
        unbalanced = unbalanced + excluded.unbalanced,
        repeats = repeats + excluded.repeats;
END;
CREATE TRIGGER file_added AFTER INSERT ON files BEGIN
    INSERT INTO counting VALUES (1, new.id);
END;
CREATE TRIGGER file_changing BEFORE UPDATE OF status ON files BEGIN
    INSERT INTO counting VALUES (-1, old.id);
END;
CREATE TRIGGER file_changed AFTER UPDATE OF status ON files BEGIN
    INSERT INTO counting VALUES (1, new.id);
END;
