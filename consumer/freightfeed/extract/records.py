"""Reading a file's records of one format, across all of its documents in that format."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Final

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.batch import Batch
from freightfeed.extract.nested import flag_nested_invoice
from freightfeed.extract.plan.invoice import InvoiceReader, reader_for
from freightfeed.extract.plan.slots import UNWALKED, Notes
from freightfeed.extract.profile.counts import MAX_CODE_LENGTH, Profile
from freightfeed.extract.profile.profiler import Profiler
from freightfeed.extract.profile.trie import PathNode, Trie
from freightfeed.extract.profile.walk import Walker
from freightfeed.extract.slices.invoice import StoredShipments, count_paths, read_slices
from freightfeed.extract.slices.stored import NotSliceable, StoredRecord, is_long
from freightfeed.extract.slices.survey import Survey
from freightfeed.extract.streaming.envelope import Envelope
from freightfeed.extract.streaming.headers import OpenCopy
from freightfeed.extract.streaming.row_groups import RowGroup, RowGroups
from freightfeed.extract.streaming.surroundings import Surroundings
from freightfeed.extract.values.stated_units import names_unit
from freightfeed.inputs.member import FAULT_NOTE
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.values import Values
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.tags import UNDECLARED, namespace_of

Observer = Callable[[Mapping, Node, bool], None]
"""Called with each record's mapping, its node (valid during the call) and whether it is skipped."""
# The size estimate may reach this multiple of the limit, since duplicates are dropped only later.
_BUILT_PER_ENCODED: Final = 2
# An invoice with shipments may fill many pages, however low the limit on one message is.
_BUILT_FOR_PAGES: Final = 8 * MIB


class Records:
    def __init__(
        self, mapping: Mapping, limits: Limits, batch: Batch, observer: Observer | None
    ) -> None:
        definition = mapping.definition
        self.mapping = mapping
        self.is_in_record = False
        self._reader = reader = reader_for(mapping)
        self._trie = Trie(
            definition.shape,
            limits,
            reader.currency_marks.may_be_name,
            prefixes=definition.namespaces,
            see_through=mapping.unprofiled,
            wanted=reader.wanted,
            record_steps=mapping.record_steps,
        )
        self._walker = Walker(self._trie)
        most = max(limits.max_message_bytes, _BUILT_FOR_PAGES if reader.shipments else 0)
        self._notes = notes = Notes(_BUILT_PER_ENCODED * most + MIB, limits)
        self._around = Surroundings(reader.header_needs, mapping.language.naming, limits, notes)
        self.envelope = Envelope(
            self._trie,
            self._around.headers,
            self._take_row if definition.group_by else self._take_record,
            definition.wait_for,
            on_growth=self._note_open_row if definition.group_by else self._store_if_long,
            on_end=self._read_groups,
        )
        self._stored: StoredRecord | None = None
        self._rows: RowGroups | None = None
        self._wrappers: dict[str, PathNode] = {}
        self._limits = limits
        self._batch = batch
        self._observer = observer
        self._scac = definition.scac and definition.scac.upper()
        self._namespaces = definition.namespaces
        self._paths: dict[PathNode, str] = {}
        self._namespace_flags: dict[str, Flagged | None] = {}
        counted = reader.counted_fields if batch.keeps_statistics else None
        self._profiler = Profiler(counted)
        batch.before_flush.append(self._profiler.count_waiting)

    def _take_record(self, record: etree._Element, node: PathNode, parent: OpenCopy | None) -> None:
        self._batch.begin_record(self._next_place(node))
        self._read(record, node, parent)

    def _take_row(self, row: etree._Element, node: PathNode, parent: OpenCopy | None) -> None:
        assert self._reader.group_key
        key = self._reader.group_key(self._around.enter(row, parent))
        self._around.leave(row, keeps_content=True)
        self._rows = self._rows or RowGroups(self._limits)
        self._rows.add(row, key, self._next_place(node), node, self._around.save(parent))

    def _note_open_row(self, row: etree._Element) -> bool:
        """Rows are numbered only once grouped, so an error inside one names no record."""
        self.envelope.ends_in_record = False
        return False

    def _read_groups(self) -> None:
        rows, self._rows = self._rows, None
        if rows:
            rows.hand_over(self._take_group, self._store_if_long)

    def _take_group(self, wrapper: etree._Element, group: RowGroup) -> None:
        self._batch.begin_record(group.place)
        node = self._wrappers.setdefault(group.node.path, group.node)
        self._read(wrapper, node, self._around.restore(group.headers))

    def _next_place(self, node: PathNode) -> str:
        if node not in self._paths:
            self._paths[node] = "/".join(node.names())
        return self._batch.next_place(self._paths[node])

    def _store_if_long(self, record: etree._Element) -> bool:
        """Returns whether any of this unfinished record has gone to the disk."""
        if self._stored is None and self._reader.shipments and is_long(record, self._limits):
            names_currency = self._reader.currency_marks.is_name
            self._stored = StoredRecord(self._limits, lambda n: names_currency(n) or names_unit(n))
        if self._stored is None or record[-1].tag == FAULT_NOTE:
            return False
        return self._stored.take(record, False)

    def _read(self, record: etree._Element, place: PathNode, parent: OpenCopy | None) -> None:
        self.is_in_record, self._notes.doubts_point = True, False
        faults: list[etree._Element] = []
        for owner in record if self._reader.group_key else (record,):  # With `group_by`, each row.
            while len(owner) and owner[-1].tag == FAULT_NOTE:
                faults.append(owner[-1])
                del owner[-1]
        stored, self._stored = self._stored, None
        try:
            if stored is None:
                self._read_whole(record, place, parent, faults)
            else:
                with closing(stored):
                    stored.take(record, True)
                    record.clear(keep_tail=True)
                    self._read_stored(stored, place, parent, faults)
        except RecursionError:  # A path can recurse before the walk has checked the depth.
            raise self._limits.exceeded("max_depth", "the nesting of elements") from None
        self.is_in_record = False

    def _read_whole(
        self,
        record: etree._Element,
        place: PathNode,
        parent: OpenCopy | None,
        faults: list[etree._Element],
    ) -> None:
        self._notes.built, invoice = 0, None
        node, walker = self._around.enter(record, parent), self._walker
        if kind := self._kind(self._reader, node, place):
            root = self._trie.record_root(kind, place)
            found = walker.walk(record, root, self._profiler.codes(kind))
            invoice = self._reader.read(node, found, walker.currencies, self._scac)
            if self._notes.doubts_point:
                self._notes.built, again = 0, reader_for(self.mapping, doubts_point=True)
                invoice = again.read(node, UNWALKED, walker.currencies, self._scac)
            if self._trie.has_nested(walker.met):
                flag_nested_invoice(self.mapping, self._notes, invoice, [record])
            self._add_record_flags(invoice, record, faults)
            self._profiler.add(invoice, kind, walker.met)
        walker.release()
        self._around.leave(record)
        if invoice is None:
            self._skip(faults)
        else:
            self._batch.add(invoice, self._notes.built)

    def _read_stored(
        self,
        stored: StoredRecord,
        place: PathNode,
        parent: OpenCopy | None,
        faults: list[etree._Element],
    ) -> None:
        try:
            return self._read_in_slices(stored, place, parent, faults)
        except NotSliceable as cause:
            what = f"the record, which cannot be read in slices because {cause},"
        record = stored.assemble([(0, len(stored))], what).record
        return self._read_whole(record, place, parent, faults)

    def _read_in_slices(
        self,
        stored: StoredRecord,
        place: PathNode,
        parent: OpenCopy | None,
        faults: list[etree._Element],
    ) -> None:
        """Nothing is counted or handed on until NotSliceable can no longer be raised."""
        doubts_point = self._notes.doubts_point
        reader = reader_for(self.mapping, for_slices=True, doubts_point=doubts_point)
        survey = Survey(stored, reader, partial(self._placed, parent), self._limits)
        with survey.slice([]) as kept:
            kind = self._kind(reader, kept.record, place)
        if kind is None:
            return self._skip(faults)
        with closing(StoredShipments(reader, self._limits.spool_dir)) as shipments:
            invoice = read_slices(survey, reader, self._scac, shipments)
            if self._notes.doubts_point and not doubts_point:
                return self._read_in_slices(stored, place, parent, faults)
            root, codes = self._trie.record_root(kind, place), self._profiler.codes(kind)
            met = count_paths(stored, survey.shares, self._walker, root, codes)
            if self._trie.has_nested(met):
                # mypyc would turn a generator expression into a list of all the slices.
                spans = survey.shares.in_file_order()
                slices = map(lambda span: stored.assemble([span]).record, spans)  # noqa: C417
                flag_nested_invoice(self.mapping, self._notes, invoice, slices, stored)
            self._add_record_flags(invoice, stored.assemble([(1, 2)]).record, faults)
            self._batch.flush()  # Send it alone, and before the shipments' temporary file closes.
            self._profiler.add_long(invoice, kind, met)
            self._batch.add(invoice, self._notes.built)
            return self._batch.flush()

    @contextmanager
    def _placed(self, parent: OpenCopy | None, record: etree._Element) -> Iterator[Node]:
        self._notes.built = 0
        try:
            yield self._around.enter(record, parent)
        finally:
            self._around.leave(record)

    def _kind(self, reader: InvoiceReader, node: Node, place: PathNode) -> str | None:
        """The record's type, or None if the mapping skips the record."""
        # If `skip_when` needs a hidden header, keep the record: a skipped one cannot be flagged.
        can_skip = not (self._around.doubts and reader.skips_by_header)
        skipped = reader.skips is not None and can_skip and bool(reader.skips(node))
        if self._observer:
            self._observer(self.mapping, node, skipped)
        if skipped and reader.is_unreadable and reader.is_unreadable(node):
            kind = self._type(reader, node, place)
            problem = f"it is an invoice of type {kind!a}, which is not read"
            raise Refusal(Reason.UNSUPPORTED_FORMAT, f"{problem} (see `unreadable_when`)")
        return None if skipped else self._type(reader, node, place)

    def _add_record_flags(
        self, invoice: Values, record: etree._Element, faults: list[etree._Element]
    ) -> None:
        for note in faults:
            if note.get("refuse_if") == "read":
                raise Refusal(Reason.MALFORMED_XML, note.text or "")
            miscounted = Flagged(FlagCode.MISCOUNTED, None, (note.text or "")[:200])
            invoice["flags"].insert(0, miscounted.on("record"))
        for doubt in self._around.doubts:
            invoice["flags"].insert(0, doubt.on("record"))
        if self._namespaces and (flag := self._namespace_flag(record)):
            invoice["flags"].insert(0, flag.on("record"))

    def _skip(self, faults: list[etree._Element]) -> None:
        for note in [note for note in faults if note.get("refuse_if") == "skipped"]:
            raise Refusal(Reason.TRUNCATED, note.text or "")  # No invoice can carry the flag.
        self._profiler.skipped += 1

    def _type(self, reader: InvoiceReader, node: Node, place: PathNode) -> str:
        if reader.record_type is None:
            return place.name
        text: str = reader.record_type(node)
        return " ".join(text.split())[:MAX_CODE_LENGTH].upper() or place.name

    def _namespace_flag(self, record: etree._Element) -> Flagged | None:
        if self._trie.may_have_undeclared:
            for uri in (namespace_of(str(element.tag)) for element in record.iter()):
                if uri.startswith(UNDECLARED):
                    hint = "the file uses this prefix without declaring it"
                    return Flagged(FlagCode.NAMESPACE_MISS, uri.removeprefix(UNDECLARED), hint)
        tag = str((record[0] if self._reader.group_key else record).tag)
        if tag not in self._namespace_flags:
            uri = namespace_of(tag)
            hint = "the record is in none of the mapping's `namespaces`"
            flag = Flagged(FlagCode.NAMESPACE_MISS, uri or None, hint)
            self._namespace_flags[tag] = None if uri in self._namespaces.values() else flag
        return self._namespace_flags[tag]

    def finish(self) -> Profile:
        """Call it after the batch's last flush."""
        profile = self._profiler.finish()
        # A refusal for a file without records quotes the envelope.
        if self._batch.keeps_statistics or not profile.types:
            self.envelope.add_to(profile)
        # Without reference cycles, the file's objects are freed at once, which is much cheaper.
        self.envelope.forget_callbacks()
        self._around.forget_headers()
        return profile
