"""Finding the paths that may mark a credit note, a cancellation, a copy or the like.

A marker is known by its name, such as `Status` or `IsCopy`, or by its values, such as `CANCELLED`.
Only the words for an ordinary invoice are trusted. The draft asks what any other value means.
"""

import re
from dataclasses import dataclass
from typing import Literal

from freightfeed.mapping.units import POUNDS_PER_UNIT
from freightfeed.onboarding.drafting.columns import Column, is_currency, qualifiers_of
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.onboarding.drafting.field_patterns import DOCUMENT_TYPE
from freightfeed.onboarding.drafting.vocabulary import is_known, normalise

INVOICE, CREDIT, ORIGINAL = "invoice", "credit_note", "original"
YES, NO = ["true", "yes", "y", "1", "x"], ["false", "no", "n", "0"]

# What each kind of document is called, in normalised words. 380 and 381 are UN/EDIFACT's codes.
_KINDS = {
    INVOICE: "invoice|380",
    CREDIT: "credit( note| memo)?|381",
    ORIGINAL: "original|new|open|issue|final|active|valid|normal|standard|regular|approved|posted"
    "|unpaid|offen|vigente|emitida|production|live",
    "cancellation": "cancel",
    "copy": "copy",
    "replacement": "replace[sd]?|replacement|correct(s|ed|ion)|revised|rebill|korrektur",
    "reminder": "reminder|past due|mahnung",
    "pro_forma": "pro ?forma|draft|entwurf",
    "test": "test",
}
_BEFORE = "(is |ref )?(invoice |document )?"
_AFTER = "( (invoice|document|flag|indicator|ind|id|ref|date|at|on|by|reason|mode|kennzeichen))*"
_SURE = r"\b(cancel|copy)\b"
"""Words that are worth a question wherever they stand in a name or a text."""
_STATUS = re.compile(r"\b(status|purpose|function|action)\b|^(invoice |document )?state$")
_WORTH_ASKING = re.compile(r"^original (invoice|document)|\bdebit\b|\bsign\b")
_SOMETHING_ELSE = re.compile(
    r"\b(origin|dest|address|account|party|carrier|seller|buyer|vendor|supplier|payer|payee|remit"
    r"|contact|shipment|pro|delivery|event|goods|commodity|equipment|service|incoterms?"
    r"|terms|payment|bank|tax|line|charge|weight|language)\b"
)
_WORDS = re.compile(r"[\w ./-]{1,40}")
_LETTER_CODE = re.compile("[A-Za-z]{1,3}|[A-Z]{4}")
_MAX_CODES = 20


@dataclass(frozen=True, slots=True)
class Marker:
    column: Column
    form: Literal["type", "status", "flag", "other"]
    """A `flag` is a yes or no. `other` means that the form is not known."""
    ordinary: list[str]
    """The values that an ordinary invoice has in this column."""
    meaning: str | None = None
    """For a flag, the kind of document that its name speaks of."""

    @property
    def test(self) -> str:
        """An XPath condition that is true unless a record has an ordinary value here."""
        if not self.ordinary:
            return self.column.path
        return f"{self.column.path} != {text_list(self.ordinary)}"


def text_list(texts: list[str]) -> str:
    """An XPath list. The texts must not contain an apostrophe."""
    return "(" + ", ".join(f"'{text}'" for text in texts) + ")"


def meaning_of(text: str) -> str | None:
    """The kind of document that a value or a name stands for, as in COPY or `IsCancelled`."""
    words = normalise(text)
    for kind, called in _KINDS.items():
        if re.fullmatch(f"{_BEFORE}({called}){_AFTER}", words):
            return kind
    return None


def codes_of(column: Column) -> dict[str, str]:
    """The column's values that have a known meaning, each with that meaning."""
    codes = (value.upper() for value in column.values if _WORDS.fullmatch(value))
    return {code: kind for code in codes if (kind := meaning_of(code))}


def is_own_part(path: str) -> bool:
    """Whether the path describes the document itself, and not a party, shipment or payment."""
    return not (path.startswith("..") or _SOMETHING_ELSE.search(normalise(path)))


def find_markers(records: list[SampleNode], unmapped: list[Column], is_table: bool) -> list[Marker]:
    """At most one of the markers has the form `type`."""
    document_type = next(filter(_is_document_type, unmapped), None)
    markers = []
    for column in unmapped:
        if column is document_type:
            markers.append(Marker(column, "type", _codes_for(column, INVOICE, CREDIT, ORIGINAL)))
        elif marker := _marker(column):
            markers.append(marker)
    return markers + _empty_flags(records, unmapped, is_table) + _qualifiers(records)


def _is_document_type(column: Column) -> bool:
    is_telling = not {INVOICE, CREDIT}.isdisjoint(codes_of(column).values())
    is_named = DOCUMENT_TYPE.is_possible(column.own_path)
    return DOCUMENT_TYPE.is_certain(column.own_path) or (is_telling and is_named)


def _codes_for(column: Column, *kinds: str) -> list[str]:
    return [code for code, kind in codes_of(column).items() if kind in kinds]


def _marker(column: Column) -> Marker | None:
    """The column as a marker, if it may be one. The most reliable tests come first."""
    name, ordinary = normalise(column.leaf), _codes_for(column, INVOICE, ORIGINAL)
    is_own, in_header = is_own_part(column.own_path), column.path.startswith("..")
    if (is_own or in_header) and (kind := _flagged_kind(column.leaf)):
        return Marker(column, "flag", [*NO, ""], kind)
    if is_own and _STATUS.search(normalise(column.own_path)):
        return Marker(column, "status", ordinary)
    if not is_own:
        # A party's or a shipment's status is no marker, unless it has a value such as VOID.
        kinds = set(codes_of(column).values()) - {INVOICE, ORIGINAL}
        is_telling = kinds if in_header else kinds & {CREDIT, "cancellation", "copy"}
        plain = ordinary if in_header else _plain_values(column)
        return Marker(column, "other", plain) if is_telling else None
    if DOCUMENT_TYPE.is_possible(column.leaf) or DOCUMENT_TYPE.is_certain(column.leaf):
        return Marker(column, "other", ordinary)
    if any(map(_speaks_of_another_kind, column.values)):
        return Marker(column, "other", _plain_values(column))
    if ordinary or _WORTH_ASKING.search(name):
        return Marker(column, "other", ordinary)
    if not is_known(name) and column.is_single and all(map(_is_unknown_code, column.values)):
        return Marker(column, "other", column.values if len(column.values) == 1 else [])
    return None


def _is_unknown_code(value: str) -> bool:
    is_explained = is_currency(value) or value.lower() in POUNDS_PER_UNIT
    return _LETTER_CODE.fullmatch(value) is not None and not is_explained


def _flagged_kind(name: str) -> str | None:
    """The kind of document that a name such as `IsCopy` or `CancelsInvoice` speaks of."""
    kinds = [meaning_of(name), *(meaning_of(word) for word in re.findall(_SURE, normalise(name)))]
    return next((kind for kind in kinds if kind not in (None, INVOICE, ORIGINAL)), None)


def _plain_values(column: Column) -> list[str]:
    plain = (v for v in column.values if _WORDS.fullmatch(v) and not _speaks_of_another_kind(v))
    return list(plain)[:_MAX_CODES]


def _speaks_of_another_kind(value: str) -> bool:
    """True for values such as CREDIT, or "Duplicate, do not pay"."""
    return bool(_flagged_kind(value)) or normalise(value).startswith("credit")


def _qualifiers(records: list[SampleNode]) -> list[Marker]:
    """Find markers that are qualifiers, as in `<Header type="COPY">`, and so have no column."""
    paths = [f"{path}/{step}" for path, step in qualifiers_of(records).items()]
    columns = {path: Column(path, {}) for path in paths if is_own_part(path)}
    for row, record in enumerate(records):
        for path, node in record.walk():
            if path in columns:
                columns[path].cells.setdefault(row, []).append(node.text)
    return [
        Marker(column, "other", _plain_values(column))
        for column in columns.values()
        if column.is_single and any(map(_speaks_of_another_kind, column.values))
    ]


def _empty_flags(records: list[SampleNode], columns: list[Column], is_table: bool) -> list[Marker]:
    """An element such as `<Cancelled/>` has no column, but its mere presence may be the mark.

    In a table every row has every element, so there an empty one marks nothing.
    """
    taken = {column.path for column in columns}
    paths = {path: None for record in records for path, node in record.walk() if not node.text}
    return [
        Marker(Column(path, {}), "flag", [*NO, ""] if is_table else NO, kind)
        for path in paths
        if path not in taken and is_own_part(path)
        if (kind := _flagged_kind(path.rpartition("/")[2]))
    ]
