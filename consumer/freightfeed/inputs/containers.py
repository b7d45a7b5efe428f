"""The supported container formats, and opening nested containers to reach each XML file."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Protocol

from freightfeed.errors import PlacedRefusal, Reason, Refusal
from freightfeed.inputs import edifact, gzip_file, layouts, p7m, pdf, x12, zip_file
from freightfeed.inputs.lookalikes import TABLE, Lookalike, Treatment, is_xml, lookalike
from freightfeed.inputs.member import Aside, Budget, Member, NoInvoice
from freightfeed.inputs.table import open_table, other_columns
from freightfeed.inputs.table_columns import ExpectedColumns
from freightfeed.inputs.unpacked import blocks_of
from freightfeed.inputs.unread import UnreadMembers
from freightfeed.limits import Limits
from freightfeed.mapping.patterns import path_pattern


class Container(Protocol):
    NAME: str
    """What messages call it."""
    SUFFIXES: tuple[str, ...]
    """How the names of such files usually end."""

    def recognises(self, head: bytes) -> bool:
        """`head` is the file's first bytes, at least one. A cut-off signature matches too."""

    def open_members(self, content: IO[bytes], budget: Budget) -> Iterator[Member]:
        """Raises Refusal or NoInvoice."""


# The order matters. A PDF or X12 is recognised even after other bytes, so an archive that contains
# one would be mistaken for it unless archives are tried first.
CONTAINERS: tuple[Container, ...] = (gzip_file, zip_file, p7m, pdf, edifact, x12)

_HEAD_BYTES = 1024
_MOST_NAMED, _LONGEST_NAME = 1000, 300
# A member with one of these suffixes probably has invoices. If it cannot be read, the file is
# refused, because skipping the member would lose them.
_INVOICE_SUFFIXES = (".xml", ".xsig", *(suffix for c in CONTAINERS for suffix in c.SUFFIXES))
_TABLE_MAPPING = "one for tables has `record: row`, and names its columns in lower case"
_SUPPORTED = ", ".join(["XML", "CSV", *(each.NAME for each in CONTAINERS)])


@dataclass(slots=True)
class SkippedMembers:
    count: int = 0
    names: list[str] = field(default_factory=list)
    """The names of the first `_MOST_NAMED` skipped members."""
    unread: UnreadMembers = field(default_factory=UnreadMembers)
    """The skipped members that may contain invoices."""

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.names) < _MOST_NAMED:
            self.names.append(name[-_LONGEST_NAME:])

    def together_with(self, more: list[str]) -> "SkippedMembers":
        both = SkippedMembers(self.count, list(self.names), self.unread)
        for name in more:
            both.add(name)
        return both


class XmlFiles:
    """Iterates over the XML in a stored file, which is the file itself or its members.

    A nested member's name includes the containers around it, as in `march.zip/invoice.xml`.
    """

    def __init__(
        self,
        stored: IO[bytes],
        limits: Limits,
        on_size: Callable[[int], None],
        ignored: Sequence[str] = (),
        tables: Sequence[ExpectedColumns] = (),
    ) -> None:
        """`stored` must be able to seek. `on_size` is passed to `Budget`.

        Members whose names fit one of the `ignored` patterns never count as unread, and are not
        read as tables. `tables` says which tables are read.
        """
        self.skipped = SkippedMembers()
        self._ignored = path_pattern(tuple(ignored))
        self._tables = tables
        self._stored = stored
        self._size = stored.seek(0, io.SEEK_END)
        self._budget = Budget(self._size, limits, on_size)

    def share_read(self) -> float:
        return self._stored.tell() / (self._size or 1)

    def note_unread(self, layout: layouts.Layout, name: str | None, document: int | None) -> None:
        if not self._is_ignored(name):
            self.skipped.unread.add(layout, name, document)

    def _is_ignored(self, name: str | None) -> bool:
        return bool(name and self._ignored.fullmatch("/" + name.replace("\\", "/")))

    def __iter__(self) -> Iterator[Member]:
        self._stored.seek(0)
        is_empty = True
        for member in self._open(Member(None, self._stored), 0):
            is_empty = False
            yield member
        if is_empty:
            names = ", ".join(map(ascii, self.skipped.names[:3]))
            held = f"only {names}{' and more' * (self.skipped.count > 3)}" if names else "nothing"
            problem = f"it holds no invoice in a form that freightfeed reads: {held}"
            if any(each.layout.description == TABLE.description for each in self.skipped.unread):
                problem += "; it has a table, such as CSV, that the mapping does not read"
            raise Refusal(Reason.UNSUPPORTED_FORMAT, problem)

    def _open(self, member: Member, depth: int, is_in_pdf: bool = False) -> Iterator[Member]:
        name, content = member
        with blaming_member(name):
            head = content.read(_HEAD_BYTES)
            content.seek(0)
            container = next((each for each in CONTAINERS if head and each.recognises(head)), None)
            if container:
                yield from self._members(container, member, depth + 1)
            elif not is_xml(head) or (name and not head.strip() and not _has_invoice_suffix(name)):
                if table := self._as_table(member):
                    yield table
                else:
                    self._leave_out(member, _kind_of(member, is_in_pdf))
            else:
                yield member

    def _as_table(self, member: Member) -> Member | None:
        if not self._tables or self._is_ignored(member.name):
            return None
        return open_table(member, _unwrapped_name(member.name), self._tables, self._budget)

    def _members(self, container: Container, outer: Member, depth: int) -> Iterator[Member]:
        limits = self._budget.limits
        if depth > limits.max_nesting:
            raise limits.exceeded("max_nesting", "the nesting of containers")
        try:
            for inner in container.open_members(outer.content, self._budget):
                member = Member(_full_name(outer.name, inner.name), inner.content)
                if isinstance(inner, Aside):
                    self.skipped.add(member.name or "")
                else:
                    yield from self._open(member, depth, container is pdf)
        except NoInvoice as what:
            self._leave_out(outer, what.kind)

    def _leave_out(self, member: Member, kind: Lookalike) -> None:
        """Skip a member that cannot be read, or refuse the file."""
        name, content = member
        if name is None and kind is TABLE:
            if self._tables:
                raise other_columns(self._tables)
            problem = f"it looks like {kind.description}, and the mapping is for XML"
            raise Refusal(Reason.UNSUPPORTED_FORMAT, f"{problem}; {_TABLE_MAPPING}")
        if name is None or kind.treatment is Treatment.REFUSE:
            problem = f"it looks like {kind.description}; freightfeed reads {_SUPPORTED}"
            raise Refusal(Reason.UNSUPPORTED_FORMAT, problem)
        if kind.treatment is Treatment.HOLD:
            layout = layouts.of_other(kind, content, _unwrapped_name(name), self._budget.limits)
            self.note_unread(layout, name, None)
        # Read it to its end, so that its checksum is verified: it may be a damaged invoice.
        for _ in blocks_of(content):
            self._budget.unpack(0)
        self.skipped.add(name)


def _kind_of(member: Member, is_in_pdf: bool) -> Lookalike:
    name = _unwrapped_name(member.name)
    kind = lookalike(member.content, name)
    # Refuse a member whose name promises invoices that cannot be read, such as a table named
    # list.xml. For data such as a table, a final .gz or .p7m is no such promise: list.csv.gz is
    # just a packed table.
    if _has_invoice_suffix(name if kind.treatment is Treatment.HOLD else member.name):
        return kind._replace(treatment=Treatment.REFUSE)
    # A PDF may have anything attached, such as the order's e-mail. So the file is held and not
    # refused, which lets an operator accept the attachment.
    if is_in_pdf and kind.treatment is Treatment.REFUSE:
        return kind._replace(treatment=Treatment.HOLD)
    return kind


def _full_name(outer: str | None, own: str | None) -> str | None:
    if own is None:
        return outer
    return f"{outer}/{own}" if outer else own or "?"


def _file_name(name: str | None) -> str:
    """The last part of the name, in lower case. Empty for macOS's `._NAME` metadata files."""
    last = (name or "").replace("\\", "/").rpartition("/")[2].lower()
    return "" if last.startswith("._") else last


def _unwrapped_name(name: str | None) -> str:
    return re.sub(r"(?:\.gz|\.p7m){1,9}$", "", _file_name(name))


def _has_invoice_suffix(name: str | None) -> bool:
    return _file_name(name).endswith(_INVOICE_SUFFIXES)


@contextmanager
def blaming_member(member: str | None) -> Iterator[None]:
    """Add the member's name to any refusal that does not yet say where the fault is."""
    try:
        yield
    except PlacedRefusal:
        raise
    except Refusal as refusal:
        raise PlacedRefusal.of(refusal, member) from None
