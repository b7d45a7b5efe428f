"""The streaming pass over one file: it maps, flags and profiles each record in turn."""

import gc
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import IO, Any

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.content import open_content
from freightfeed.extract.cpu_budget import cpu_budget
from freightfeed.extract.envelope import Envelope
from freightfeed.extract.headers import Kept
from freightfeed.extract.invoice import reader_for
from freightfeed.extract.profile import MAX_CODE_LENGTH, PathCount, Profile, RecordProfile
from freightfeed.extract.statistics import Statistics
from freightfeed.extract.stream import XmlStream
from freightfeed.extract.surroundings import Surroundings
from freightfeed.extract.trie import PathNode, Trie
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.values import Values
from freightfeed.xpath.nodes import UNDECLARED, Node

Progress = Callable[[float], None]
"""Called often, with the share of the file that is read. It may raise to stop the pass."""
Sink = Callable[[list[Values]], None]
"""Gets invoices in file order. They count for nothing unless the whole pass succeeds."""
Observer = Callable[[Node, bool], None]
"""Gets each record's node while paths can be tried on it, and whether the mapping skips it."""
_MET = attrgetter("count")
_path_count = lru_cache(maxsize=256)(PathCount)  # Equal ones then go between processes as one.
# Invoices are counted and encoded in batches. A batch ends at this many records, this much XML,
# or this much in values, which can be far more where they repeat a header or a note.
_BATCH_RECORDS, _BATCH_BYTES, _BATCH_BUILT_BYTES = 256, 256 * 1024, 2 * MIB
# What is built is only an estimate of what is encoded, since repeated members are dropped last.
_BUILT_PER_ENCODED = 2
OUT_OF_MEMORY = "the file needs more memory than there is"


def collect_rarely() -> None:
    """Tune the whole process for reading: records make many containers and hardly any cycles."""
    gc.freeze()
    gc.set_threshold(20_000)


def read_file(
    stored: IO[bytes],
    mapping: Mapping,
    limits: Limits,
    sink: Sink,
    progress: Progress = lambda share: None,
    observer: Observer | None = None,
    on_size: Callable[[int], None] = lambda size: None,
) -> Profile:
    """Give every invoice to `sink`, and return the profile. Raises Refusal.

    `on_size` hears of the unpacked size as that becomes known.
    """
    definition = mapping.definition
    trie = Trie(definition.shape, limits, reader_for(mapping).currency_marks.is_name)
    records = _Records(mapping, trie, limits, sink, observer)
    envelope = Envelope(trie, definition.record, records.headers, records.read, definition.wait_for)
    _run(stored, mapping, limits, envelope, records.flush, progress, on_size)
    profile = records.finish()
    _add_envelope(profile, trie, envelope)
    if not (profile.types or profile.skipped):
        _check_empty(profile, mapping)
    return profile


def profile_file(
    stored: IO[bytes],
    mapping: Mapping | None,
    limits: Limits,
    progress: Progress = lambda share: None,
) -> Profile:
    """The profile alone. Without a mapping there are no records, and all is envelope."""
    if mapping is not None:
        return read_file(stored, mapping, limits, lambda invoices: None, progress)
    trie = Trie(ShapeRules(), limits)
    envelope = Envelope(trie, [], None, lambda element, node, parent: None)
    _run(stored, None, limits, envelope, lambda: None, progress, lambda size: None)
    profile = Profile()
    _add_envelope(profile, trie, envelope)
    return profile


def _run(
    stored: IO[bytes],
    mapping: Mapping | None,
    limits: Limits,
    envelope: Envelope,
    flush: Callable[[], None],
    progress: Progress,
    on_size: Callable[[int], None],
) -> None:
    flushed = size = 0

    def note_size(size: int) -> None:
        grant(size)
        on_size(size)
        progress(0)

    def drain(root: etree._Element, ended: bool) -> bool:
        nonlocal flushed
        moved_on = envelope.drain(root, ended)
        if ended or content.tell() - flushed >= _BATCH_BYTES:
            flushed = content.tell()
            flush()
        return moved_on

    try:
        with cpu_budget(limits) as grant:
            content, size = open_content(stored, limits, note_size)
            XmlStream(content, mapping, limits).run(drain, lambda: progress(content.tell() / size))
    except MemoryError:
        raise Refusal(Reason.LIMIT_EXCEEDED, OUT_OF_MEMORY) from None
    finally:
        if size > 4 * MIB:
            gc.collect()  # A finished parser sits in a reference cycle, with its tables.


def _add_envelope(profile: Profile, trie: Trie, envelope: Envelope) -> None:
    profile.namespaces = {"" if uri.startswith(UNDECLARED) else uri for uri in trie.namespaces}
    for node in filter(_MET, envelope.top.group):
        profile.envelope[node.path] = node.count
        if node.codes:
            profile.envelope_codes[node.path] = node.codes


def _check_empty(profile: Profile, mapping: Mapping) -> None:
    if not mapping.definition.allow_empty:
        seen = ", ".join([path for path in profile.envelope if "@" not in path][:4])
        wanted = " or ".join(mapping.definition.record)
        raise Refusal(Reason.NO_RECORDS, f"no {wanted} element; the file starts with {seen[:400]}")


class _Records:
    """Reads each record that the envelope hands over."""

    def __init__(
        self, mapping: Mapping, trie: Trie, limits: Limits, sink: Sink, observer: Observer | None
    ) -> None:
        self._reader = reader_for(mapping)
        self._around = Surroundings(
            self._reader.header_needs, mapping.language.naming, trie.names, limits, self._note_built
        )
        self.headers = self._around.headers
        self._trie = trie
        self._limits = limits
        self._sink = sink
        self._observer = observer
        self._statistics = Statistics(mapping.definition)
        self._scac = mapping.definition.scac and mapping.definition.scac.upper()
        self._namespaces = mapping.definition.namespaces
        self._profile = Profile()
        self._roots: dict[tuple[str, PathNode], PathNode] = {}
        self._namespace_flags: dict[str, Flagged | None] = {}
        self._index = 0
        self._built_in_record = self._built_in_batch = 0
        self._batch: list[Values] = []
        self._batch_by_type: dict[str, list[Values]] = {}

    def read(self, record: etree._Element, place: PathNode, parent: Kept | None) -> None:
        self._built_in_record = 0
        try:
            self._read(self._around.enter(record, parent), place)
        except RecursionError:  # `skip_when` sees a record before the walk has measured it.
            raise self._limits.exceeded("max_depth", "the nesting of elements") from None
        self._around.leave(record)
        self._built_in_batch += self._built_in_record
        if len(self._batch) >= _BATCH_RECORDS or self._built_in_batch >= _BATCH_BUILT_BYTES:
            self.flush()

    def _note_built(self, size: int) -> None:
        self._built_in_record += size
        if self._built_in_record > _BUILT_PER_ENCODED * self._limits.max_message_bytes + MIB:
            raise self._limits.record_too_large(self._index - 1)

    def _read(self, node: Node, place: PathNode) -> None:
        reader, record = self._reader, node.element
        index, self._index = self._index, self._index + 1
        skipped = reader.skips is not None and bool(reader.skips(node))
        if self._observer:
            self._observer(node, skipped)
        if skipped:
            self._profile.skipped += 1
            return
        kind = place.name
        if reader.record_type:
            kind = " ".join(reader.record_type(node).split())[:MAX_CODE_LENGTH].upper() or kind
        root = self._roots.get((kind, place))
        if root is None:
            root = self._trie.record_root(place, reader.wanted)
            self._roots[kind, place] = root
        found = self._trie.walk(record, root)
        invoice = reader.read(node, found, self._trie.currencies, self._scac)
        if self._namespaces and (flag := self._namespace_flag(record)):
            invoice["flags"].insert(0, flag.on("record"))
        invoice["record_index"] = index
        self._batch.append(invoice)
        self._batch_by_type.setdefault(kind, []).append(invoice)

    def _namespace_flag(self, record: etree._Element) -> Flagged | None:
        if self._trie.uses_undeclared:
            for prefix in self._namespaces:
                if next(record.iter(f"{{{UNDECLARED}{prefix}}}*"), None) is not None:
                    hint = "the file uses this prefix without declaring it"
                    return Flagged(FlagCode.NAMESPACE_MISS, prefix, hint)
        tag: Any = record.tag
        if tag not in self._namespace_flags:
            uri = tag.rpartition("}")[0][1:]
            hint = "the record is in none of the mapping's `namespaces`"
            flag = Flagged(FlagCode.NAMESPACE_MISS, uri or None, hint)
            self._namespace_flags[tag] = None if uri in self._namespaces.values() else flag
        return self._namespace_flags[tag]

    def flush(self) -> None:
        for kind, invoices in self._batch_by_type.items():
            self._statistics.add(invoices, self._profile.types.setdefault(kind, RecordProfile()))
        if self._batch:
            self._sink(self._batch)
        self._batch, self._batch_by_type, self._built_in_batch = [], {}, 0

    def finish(self) -> Profile:
        for (kind, _), root in self._roots.items():
            profile = self._profile.types[kind]
            for node in filter(_MET, root.group):
                profile.paths[node.path] = _path_count(node.count, node.records)
                if node.codes:
                    profile.codes[node.path] = node.codes
        return self._profile
