"""Telling XML from other files, identifying those other files, and deciding how to treat them."""

import re
from codecs import BOM_UTF8
from enum import Enum, auto
from typing import IO, NamedTuple

from freightfeed.inputs.unpacked import BLOCK_BYTES, blocks_of


class Treatment(Enum):
    """What happens to a file when one of its members cannot be read."""

    SKIP = auto()
    """Skip the member, because it has no invoice data. An image is an example."""
    HOLD = auto()
    """Hold the file, so that an operator can say whether the data is invoices. See `layouts`."""
    REFUSE = auto()
    """Refuse the file, because the member is in a format that invoices are sent or packed in."""


class Lookalike(NamedTuple):
    description: str
    treatment: Treatment


TABLE = Lookalike("a table, such as CSV", Treatment.HOLD)
JSON = Lookalike("JSON", Treatment.HOLD)
SPREADSHEET = Lookalike("a spreadsheet", Treatment.HOLD)
OFFICE_TEXT = Lookalike("an office document", Treatment.SKIP)
_NOTE = Lookalike("plain text", Treatment.SKIP)
_BINARY = Lookalike("binary data", Treatment.SKIP)
_IMAGE = Lookalike("an image", Treatment.SKIP)

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?i:!DOCTYPE\s+html|html[\s>])")
_XML = re.compile(
    # UTF-32, UTF-16, EBCDIC, and encodings based on ASCII. The parser checks the rest.
    rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|\0+<|Lo\xa7\x94|(?:\xef\xbb\xbf)?\s*(?:<|$)"
    # Cut short within the first character.
    rb"|(?:\xef\xbb?|\xff|\xfe|\0)$"
)
_UTF16_TEXT = re.compile(rb"\xff\xfe(?:\s\0)*[^<\s\0]\0|\xfe\xff(?:\0\s)*\0[^<\s\0]")
_HEAD_BYTES = 1024
_REFUSED = {
    rb"\s*UN[GH]\+": "EDIFACT without its UNB",
    rb"\s*(?:GS|ST)\*": "X12 without its ISA",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"Rar!\x1a": "a RAR archive",
    rb".{257}ustar": "a tar archive",
    rb"BZh[1-9]": "bzip2 data",
    rb"\xfd7zXZ": "xz data",
    rb"\x28\xb5\x2f\xfd": "Zstandard data",
    rb"-----BEGIN PGP (?:SIGNED )?MESSAGE|\x85[\x01\x02].\x03": "a PGP message",
    rb"\x30[\x80-\x84].{0,4}\x06\x09.{8}\x03": "encrypted CMS data",
    rb"\s*(?:PD94bW|77u/PD94|UEsDB|H4sI)": "a file in base64",
    rb"(?:[\w-]+: [^\n]*\n)*?(?i:MIME-Version|Content-Type):": "a MIME message",
}
# The first pattern that matches counts.
_BY_START = {
    **{start: Lookalike(description, Treatment.REFUSE) for start, description in _REFUSED.items()},
    rb"\xd0\xcf\x11\xe0": Lookalike("a spreadsheet or another office document", Treatment.HOLD),
    rb"PAR1|Obj\x01|SQLite format": Lookalike("a database or Parquet file", Treatment.HOLD),
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*": _IMAGE,
    rb"\{\\rtf": OFFICE_TEXT,
    _HTML.pattern: Lookalike("a web page", Treatment.SKIP),
    rb".*?[\0-\x08\x0e-\x19\x1b-\x1f]": _BINARY,
    rb'[\s\[]*(?:\{\s*["}]|\[\s*["\]])': JSON,
    rb".*?<\?xml\s": Lookalike("XML with other text before it", Treatment.REFUSE),
}
# Bytes alone do not show every table: one may have a single column, or be a web page named .xls.
_BY_NAME = {
    r"\.[ct]sv": TABLE,
    r"\.(?:json|jsonl|ndjson)": JSON,
    r"\.(?:xls[xmb]?|ods)": SPREADSHEET,
    r"\.doc|\.ppt|^thumbs\.db": OFFICE_TEXT,  # Their first bytes are those of an .xls.
}
_EDI_HEADER = re.compile(
    rb"ISA(?:\*\d\d\*|(\W)\d\d\1.{0,12}?\1\d\d\1)|UNB(?:\+[A-Z]{4}|\W[A-Z]{4}\W\d)", re.DOTALL
)
_EDI_HEADER_BYTES = 32
_SEPARATOR = re.compile(rb"[,;|\t]|(?<=\S)  +(?=\S)")
_TIGHT_SEPARATOR = re.compile(rb"[,;|]\S|\S\t")
_AMOUNT_IN_PROSE = re.compile(rb"(?<= )\W{0,3}\d[\d.]{0,8}(?:,\d{3}){0,4}[,.]\d{2,3}\.?(?!\S)")


def is_xml(head: bytes) -> bool:
    return bool(_XML.match(head)) and not (_HTML.match(head) or _is_utf16_text(head))


def _is_utf16_text(head: bytes) -> bool:
    """Windows saves notes and tables in UTF-16 too."""
    return bool(_UTF16_TEXT.match(head))


def as_ascii(data: bytes) -> bytes:
    """A file's first bytes without a byte order mark. UTF-16 text is converted to UTF-8."""
    if _is_utf16_text(data):
        return data[2:].decode("utf-16-le" if data[0] == 0xFF else "utf-16-be", "replace").encode()
    return data.removeprefix(BOM_UTF8)


def by_first_bytes(head: bytes) -> Lookalike:
    fitting = (kind for start, kind in _BY_START.items() if re.match(start, head, re.DOTALL))
    return next(fitting, _NOTE)


def lookalike(content: IO[bytes], file_name: str) -> Lookalike:
    """The type of a file that is neither XML nor a container. `file_name` is in lower case."""
    content.seek(0)
    start = content.read(BLOCK_BYTES)
    text = as_ascii(start)
    kind = by_first_bytes(text[:_HEAD_BYTES])
    if kind.treatment is Treatment.REFUSE or kind is _IMAGE:
        return kind
    if has_edi_header(content):
        return Lookalike("X12 or EDIFACT after other text, or in UTF-16", Treatment.REFUSE)
    for ending, named in _BY_NAME.items():
        if text.strip() and re.search(f"(?:{ending})$", file_name):
            return named
    if kind is _NOTE and rows_of_table(text):
        return TABLE
    return kind._replace(description="text in UTF-16") if _is_utf16_text(start) else kind


def may_be_text(head: bytes) -> bool:
    """Whether the file's first bytes match no known file type.

    What looks like binary data counts too, because a table's cell may hold a control character.
    """
    return by_first_bytes(as_ascii(head[:_HEAD_BYTES])) in (_NOTE, _BINARY)


def looks_like_table(head: bytes, file_name: str) -> bool:
    """Whether a file that passed `may_be_text` is a table.

    Binary data may contain separators by chance, so it is ruled out by its zero bytes.
    """
    text = as_ascii(head[:BLOCK_BYTES])
    if text.strip() and file_name.endswith((".csv", ".tsv")):
        return True
    return b"\0" not in text and bool(rows_of_table(text))


def has_edi_header(content: IO[bytes]) -> bool:
    """Whether the file has an ISA or UNB segment anywhere, even one split by a line break."""
    rest = b""
    for block in blocks_of(content):
        text = rest + block.translate(None, b"\0\r\n")
        if _EDI_HEADER.search(text):
            return True
        rest = text[-_EDI_HEADER_BYTES:]
    return False


def rows_of_table(text: bytes) -> list[bytes]:
    """The lines that are rows, if at least half of the lines are. A title may come before them.

    Prose puts a space after a comma, and has no fixed number of commas in a line. So a line counts
    as a row if it has a separator with no space after it, or if it has three or more cells and the
    line before or after it has the same number.
    """
    lines = [line for line in map(bytes.strip, text.splitlines()) if line]
    cells = [0, *(len(_SEPARATOR.findall(line)) + 1 for line in lines), 0]
    rows = [
        line
        for line, before, own, after in zip(lines, cells, cells[1:], cells[2:], strict=False)
        if (own >= 3 and own in (before, after))
        or _TIGHT_SEPARATOR.search(_AMOUNT_IN_PROSE.sub(b"", line))
    ]
    return rows if 2 * len(rows) >= len(lines) else []
