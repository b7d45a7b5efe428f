"""The streaming pass over one stored file: it maps, flags and profiles each record in turn."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO

from freightfeed.errors import PlacedRefusal, Reason, Refusal
from freightfeed.extract.batch import Batch, Sink
from freightfeed.extract.cpu_budget import cpu_budget
from freightfeed.extract.profile.counts import Profile, Profiles
from freightfeed.extract.profile.trie import Trie
from freightfeed.extract.records import Observer, Records
from freightfeed.extract.streaming.document import XmlDocument
from freightfeed.extract.streaming.envelope import Envelope
from freightfeed.extract.streaming.format_choice import built_in_format_of, choose_format
from freightfeed.extract.streaming.stream import XmlStream
from freightfeed.inputs import layouts
from freightfeed.inputs.containers import XmlFiles, blaming_member
from freightfeed.inputs.member import Member
from freightfeed.inputs.table import Table
from freightfeed.inputs.table_columns import ANY_TABLE, ExpectedColumns, expected_columns
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.mapping.shape_rules import ShapeRules

Progress = Callable[[float], None]
"""Called often, with the share of the file that is read. It may raise to stop the pass."""
OUT_OF_MEMORY = "the file needs more memory than there is"
_COLLECT_BYTES = 4 * MIB
# A SOAP envelope that precedes another document only routes it, so it is not reported as unread.
_SOAP_FRAMES = (
    "{http://schemas.xmlsoap.org/soap/envelope/}Envelope",
    "{http://www.w3.org/2003/05/soap-envelope}Envelope",
)


def collect_rarely() -> None:
    """Make garbage collection rare in this process: reading creates hardly any cycles."""
    gc.freeze()
    gc.set_threshold(100_000)


def read_file(
    stored: IO[bytes],
    mapping: Mapping,
    limits: Limits,
    sink: Sink,
    progress: Progress = lambda share: None,
    observer: Observer | None = None,
    on_size: Callable[[int], None] = lambda size: None,
    statistics: bool = True,
) -> Profiles:
    """Give every invoice to `sink`, and return the profiles. Raises Refusal.

    `on_size` is called with the unpacked size as it grows. Without `statistics`, the profiles count
    only the records. If the file is refused, `sink` still gets the invoices before the fault, since
    they are used to recognise the file when it is sent again.
    """
    ignored = [
        name for each in mapping.each_format for name in each.definition.shape.ignore_members
    ]
    with _opened(stored, limits, progress, on_size, ignored, expected_columns(mapping)) as files:
        batch = Batch(sink, statistics)
        reading = _FileReader(files, mapping, limits, batch, observer, progress)
        try:
            for member in files:
                if not reading.read(member) and member.name:
                    files.skipped.add(member.name)
        except Refusal:
            with suppress(Refusal):
                batch.flush()
            raise
        batch.flush()
        profiles = reading.profiles()
        next(iter(profiles.values())).unread = list(files.skipped.unread)
        return Profiles(profiles, files.skipped)


def profile_file(stored: IO[bytes], mapping: Mapping | None, limits: Limits) -> Profiles:
    """Only the profiles. Without a mapping, every element counts as outside the records."""
    if mapping is not None:
        return read_file(stored, mapping, limits, lambda invoices: None)
    rules = ShapeRules(qualifiers=_usual_qualifiers(stored, limits))
    envelope, profile = Envelope(Trie(rules, limits), None, lambda *_: None), Profile()
    read_envelope(stored, envelope, limits)
    envelope.add_to(profile)
    return Profiles({None: profile})


def _usual_qualifiers(stored: IO[bytes], limits: Limits) -> dict[str, str]:
    """The qualifiers of the file's built-in format. X12's paths would be all alike without them."""
    with _opened_without_mapping(stored, limits) as files:
        name, content = next(iter(files))
        with blaming_member(name):
            found = built_in_format_of(XmlDocument(content), limits)
    return found.definition.shape.qualifiers if found else {}


def read_envelope(stored: IO[bytes], envelope: Envelope, limits: Limits) -> None:
    """Stream each of the file's documents through `envelope`, without a mapping."""
    with _opened_without_mapping(stored, limits) as files:
        for name, content in files:
            document: XmlDocument | None = XmlDocument(content)
            while document:
                with blaming_member(name):
                    XmlStream(document, None, limits).run(envelope.drain, lambda size: None)
                    document = document.following()


def _opened_without_mapping(stored: IO[bytes], limits: Limits) -> AbstractContextManager[XmlFiles]:
    """Read tables only if the file has no XML. A table beside XML is probably a manifest."""
    tables: Sequence[ExpectedColumns] = ()
    try:
        with _opened(stored, limits, lambda share: None, lambda size: None) as files:
            next(iter(files))
    except Refusal as refusal:
        if refusal.reason is not Reason.UNSUPPORTED_FORMAT:
            raise
        tables = ANY_TABLE
    return _opened(stored, limits, lambda share: None, lambda size: None, (), tables)


@contextmanager
def _opened(
    stored: IO[bytes],
    limits: Limits,
    progress: Progress,
    on_size: Callable[[int], None],
    ignored_members: Sequence[str] = (),
    tables: Sequence[ExpectedColumns] = (),
) -> Iterator[XmlFiles]:
    def note_size(size: int) -> None:
        grant(size)
        on_size(size)
        progress(0)

    try:
        with cpu_budget(limits) as grant:
            yield XmlFiles(stored, limits, note_size, ignored_members, tables)
    except MemoryError:
        raise Refusal(Reason.LIMIT_EXCEEDED, OUT_OF_MEMORY) from None


class _FileReader:
    def __init__(
        self,
        files: XmlFiles,
        mapping: Mapping,
        limits: Limits,
        batch: Batch,
        observer: Observer | None,
        progress: Progress,
    ) -> None:
        self._files = files
        self._formats = mapping.each_format
        self._limits = limits
        self._batch = batch
        self._observer = observer
        self._progress: Callable[[], None] = lambda: progress(files.share_read())
        self._records: dict[str | None, Records] = {}
        self._uncollected = 0

    def read(self, member: Member) -> bool:
        """Read all of a member's documents, and return whether any had a record."""
        self._batch.begin_member(member.name)
        with blaming_member(member.name):
            document: XmlDocument | None = XmlDocument(member.content)
            while document:
                document = self._read_document(document, member)
                if self._uncollected > _COLLECT_BYTES:
                    self._uncollected = 0
                    gc.collect()  # A finished parser sits in a reference cycle, with its tables.
        return self._batch.records_in_member > 0

    def _read_document(self, document: XmlDocument, source: Member) -> XmlDocument | None:
        """Returns the next document in the same member, if there is one."""
        member = source.name
        if isinstance(source, Table):
            mapping = next(each for each in self._formats if each.format == source.format)
        else:
            mapping = choose_format(document, self._formats, self._limits)
        if mapping.format not in self._records:
            records = Records(mapping, self._limits, self._batch, self._observer)
            self._records[mapping.format] = records
        records, before = self._records[mapping.format], self._batch.records
        stream = XmlStream(document, mapping.definition.encoding, self._limits)
        try:
            stream.run(records.envelope.drain, self._note_read)
            following = document.following()
            number = document.number if following or document.number > 1 else None
            if (
                self._batch.records == before
                and (member or number)
                and not isinstance(source, Table)
            ):
                self._refuse_other_format(document)
                if not (following and stream.root_tag in _SOAP_FRAMES):
                    self._files.note_unread(layouts.of_xml(stream.root_tag), member, number)
            elif mapping.xsd is not None:
                stream.validate(mapping.xsd, lambda size: self._progress())
        except PlacedRefusal:
            raise
        except Refusal as refusal:
            which = f"document {document.number}" if document.number > 1 else None
            raise PlacedRefusal.of(
                refusal, member, which, self._record_at(records, stream)
            ) from None
        return following

    def _refuse_other_format(self, document: XmlDocument) -> None:
        """Refuse a built-in format that the mapping lacks, or it could pass for a manifest."""
        if found := built_in_format_of(document, self._limits):
            problem = f"it is in the format {found.name}, which the mapping does not read"
            raise Refusal(Reason.NO_RECORDS, f"{problem} (see `formats`)")

    def _note_read(self, size: int) -> None:
        self._uncollected += size
        self._batch.note_read(size)
        self._progress()

    def _record_at(self, records: Records, stream: XmlStream) -> str | None:
        number = self._batch.records_in_member
        if records.is_in_record:
            return f"record {number}"
        if stream.is_fault_at_end and records.envelope.ends_in_record:
            return f"record {number + 1}"
        return f"after record {number}" if stream.is_fault_at_end and number else None

    def profiles(self) -> dict[str | None, Profile]:
        """Call it once the batch is finished."""
        profiles = {name: records.finish() for name, records in self._records.items()}
        if found := {name: p for name, p in profiles.items() if p.types or p.skipped}:
            return found
        name, profile = next(iter(profiles.items()))
        if not any(mapping.definition.allow_empty for mapping in self._formats):
            seen = ", ".join([path for path in profile.envelope if "@" not in path][:4])
            names = (name for mapping in self._formats for name in mapping.definition.record)
            wanted = " or ".join(dict.fromkeys(names))
            problem = f"no {wanted} element; the file starts with {seen[:400]}"
            raise Refusal(Reason.NO_RECORDS, problem)
        return {name: profile}
