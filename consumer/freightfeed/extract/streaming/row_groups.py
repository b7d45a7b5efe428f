"""Gathering the rows that have one key into one record, for a mapping's `group_by`.

Rows of one invoice need not be adjacent, so all of a document's rows go to the disk. When the
document ends they are written out again as XML, a group at a time, which is streamed like a file.
"""

import marshal
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, NamedTuple

from lxml import etree

from freightfeed.errors import Outage
from freightfeed.extract.profile.trie import PathNode, Trie
from freightfeed.extract.streaming.document import XmlDocument
from freightfeed.extract.streaming.envelope import Envelope
from freightfeed.extract.streaming.stream import FEED_BYTES, XmlStream
from freightfeed.extract.streaming.surroundings import SavedHeaders
from freightfeed.limits import Limits
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.spool_disk import spool_disk, unnamed_database

WRAPPER = "rows"
"""The name of the element around a group's rows, as profiles show it."""
_TABLES = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE groups (number INTEGER PRIMARY KEY, key TEXT UNIQUE, place TEXT, parent INTEGER,
                     headers INTEGER);
CREATE TABLE headers (number INTEGER PRIMARY KEY, digest BLOB UNIQUE, saved BLOB);
CREATE TABLE stretches (owner INTEGER, xml BLOB);
CREATE INDEX by_owner ON stretches (owner);
"""
# If a group's rows are under different headers, its `headers` becomes NULL.
_JOIN_GROUP = """
INSERT INTO groups VALUES (NULL, ?, ?, ?, ?)
ON CONFLICT (key) DO UPDATE SET headers = iif(headers = excluded.headers, headers, NULL)
RETURNING number
"""
_KEEP_HEADERS = """
INSERT INTO headers VALUES (NULL, ?, ?) ON CONFLICT (digest) DO UPDATE SET digest = digest
RETURNING number
"""
_GROUPS = "SELECT place, parent, headers FROM groups ORDER BY number"


class RowGroup(NamedTuple):
    place: str
    """The place of the group's first row."""
    node: PathNode
    """The wrapper's place in the envelope, beside its first row."""
    headers: SavedHeaders | None
    """None if the group's rows are under different headers."""


class RowGroups:
    """The rows of one document. Its methods raise Outage if the disk fails."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._database = unnamed_database(limits.spool_dir, _TABLES)
        self._parents: dict[PathNode | None, int] = {}
        self._headers: SavedHeaders | None = None
        self._headers_number = 0
        # Adjacent rows with one key are stored together, as a stretch.
        self._key: str | None = None
        self._owner = 0
        self._stretch = bytearray()

    def add(
        self,
        row: etree._Element,
        key: str | None,
        place: str,
        node: PathNode,
        headers: SavedHeaders,
    ) -> None:
        """A row without a key is a group of its own."""
        is_new = key is None or key != self._key or headers is not self._headers
        if is_new or len(self._stretch) > FEED_BYTES:
            self._store_stretch()
            if headers is not self._headers:
                saved = marshal.dumps(tuple(headers))
                self._headers_number = self._run(_KEEP_HEADERS, headers.digest, saved)
            parent = self._parents.setdefault(node.parent, len(self._parents))
            self._owner = self._run(_JOIN_GROUP, key, place, parent, self._headers_number)
            self._key, self._headers = key, headers
        self._stretch += etree.tostring(row, encoding="UTF-8", with_tail=False)

    def hand_over(
        self,
        on_group: Callable[[etree._Element, RowGroup], None],
        on_growth: Callable[[etree._Element], bool],
    ) -> None:
        """Give each group to `on_group`, ordered by first rows. `on_growth` goes to `Envelope`."""
        self._store_stretch()
        groups, limits = self._groups(), self._limits
        envelope = Envelope(
            Trie(ShapeRules(), limits, record_steps=[[WRAPPER]]),
            None,
            lambda wrapper, node, parent: on_group(wrapper, next(groups)),
            on_growth=on_growth,
        )
        with (
            closing(self._database),
            spool_disk(limits.spool_dir, lambda: 0),
            tempfile.TemporaryFile(dir=limits.spool_dir) as file,
        ):
            self._write_groups(file)
            XmlStream(XmlDocument(file), None, limits).run(envelope.drain, lambda size: None)

    def _store_stretch(self) -> None:
        if self._stretch:
            self._run("INSERT INTO stretches VALUES (?, ?) RETURNING 0", self._owner, self._stretch)
            self._stretch = bytearray()

    def _run(self, statement: str, *values: object) -> int:
        try:
            return int(self._database.execute(statement, values).fetchone()[0])
        except sqlite3.OperationalError as error:
            raise Outage("spool", str(error)) from None

    def _write_groups(self, file: IO[bytes]) -> None:
        start, end = f"<{WRAPPER}>".encode(), f"</{WRAPPER}>".encode()
        last = None
        query = "SELECT owner, xml FROM stretches ORDER BY owner, rowid"
        for owner, xml in self._database.execute(query):
            if owner != last:
                file.write((end if last else b"<groups>") + start)
                last = owner
            file.write(xml)
        file.write(end + b"</groups>")

    def _groups(self) -> Iterator[RowGroup]:
        paths = [f"{parent.path if parent else ''}/{WRAPPER}" for parent in self._parents]
        nodes = [
            PathNode(parent, WRAPPER, path, None)
            for parent, path in zip(self._parents, paths, strict=True)
        ]
        last, saved = None, None
        for place, parent, headers in self._database.execute(_GROUPS):
            if headers != last:
                query = "SELECT saved FROM headers WHERE number = ?"
                found = self._database.execute(query, (headers,)).fetchone()
                last, saved = headers, found and SavedHeaders(*marshal.loads(found[0]))
            yield RowGroup(place, nodes[parent], saved)
