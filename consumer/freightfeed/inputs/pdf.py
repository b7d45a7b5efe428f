"""The files that are embedded in a PDF, as Factur-X and ZUGFeRD embed their invoice.

pypdf is lenient: it skips what it cannot read, which here would lose an invoice without an error.
So this module checks the end of the file itself, walks the list of files itself, and compares that
list with a count of the embedded files in the raw bytes.
"""

import io
import logging
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.lookalikes import (
    Lookalike,
    Treatment,
    by_first_bytes,
    has_edi_header,
    is_xml,
)
from freightfeed.inputs.member import Aside, Budget, Member, NoInvoice
from freightfeed.inputs.pdf_attachments import Attachment, to_read
from freightfeed.inputs.unpacked import BLOCK_BYTES, blocks_of, for_random_access

NAME = "PDF with embedded XML"
SUFFIXES: tuple[str, ...] = (".pdf",)

_HEAD_BYTES, _TAIL_BYTES = 1024, 4096
_HEADER = re.compile(rb"%PDF-\d\.\d[^\r\n]{0,16}[\r\n]\s*(?:%|\d+ \d+ obj)")
_WEB_SERVERS_TEXT = re.compile(rb"\s*<(?i:br|html|!doctype html)\b")
_PADDING = b"\0\t\n\r\x0c\x1a \xff"
_MORE_PDF = re.compile(rb"[\0\s]*(?:[\d%]|xref)")
# These keys are in dictionaries that are never compressed or encrypted, so they can be counted in
# the file's raw bytes.
_EMBEDDED = re.compile(rb"/Type\s{0,8}/EmbeddedFile\W")
_UPDATE = re.compile(rb"/Prev\s{1,8}\d{1,12}\s{0,8}[/>]")
_WITHOUT_XML = Lookalike("a PDF with no embedded invoice XML", Treatment.SKIP)
_WITH_DOUBTFUL_XML = Lookalike("a PDF whose only XML is marked as a supplement", Treatment.HOLD)


def recognises(head: bytes) -> bool:
    """Whether the file is a PDF, which may have other bytes before its header.

    If those bytes start XML, EDI or an archive, the file is not a PDF but only contains one.
    """
    if b"%PDF-".startswith(head.lstrip().removeprefix(BOM_UTF8)[:5] or b"?"):
        return True
    if not (header := _HEADER.search(head)):
        return False
    before = head[: header.start()]
    if b"<" in before and is_xml(head) and not _WEB_SERVERS_TEXT.match(before):
        return False
    is_archive = by_first_bytes(before).treatment is Treatment.REFUSE
    return not (is_archive or has_edi_header(io.BytesIO(before)))


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    with for_random_access(content, budget.limits.spool_dir) as file:
        document = io.BufferedReader(_Slice(file, _start(file), _end(file)))
        with _refusing_damage():
            embedded, wanted = _embedded_files(document)
        budget.add_members(len(embedded))
        if not wanted:
            has_xml = any(each.name.lower().endswith(".xml") for each in embedded)
            raise NoInvoice(_WITH_DOUBTFUL_XML if has_xml else _WITHOUT_XML)
        streams_to_read = {id(each.stream) for each in wanted}
        for name, _, stream in embedded:
            if id(stream) in streams_to_read:
                with _refusing_damage():
                    data = _decoded(stream, budget)
                yield Member(name, io.BytesIO(data))
            else:
                yield Aside(name, io.BytesIO())


def _start(file: IO[bytes]) -> int:
    """A PDF's offsets count from its header."""
    file.seek(0)
    return max(file.read(_HEAD_BYTES).find(b"%PDF-"), 0)


def _end(file: IO[bytes]) -> int:
    """Where the last %%EOF ends. Padding of any length may follow it, and a little other text."""
    end, block = file.seek(0, io.SEEK_END), b""
    while end and not block:
        start = file.seek(max(0, end - BLOCK_BYTES))
        block = file.read(end - start).rstrip(_PADDING)
        end = start + len(block)
    start = file.seek(max(0, end - _TAIL_BYTES))
    _, mark, rest = file.read(end - start).rpartition(b"%%EOF")
    # pypdf would read a truncated PDF without an error, and report no embedded files.
    if not mark or _MORE_PDF.match(rest):
        raise Refusal(Reason.TRUNCATED, "the PDF ends early")
    return end - len(rest)


class _Slice(io.RawIOBase):
    """A part of a file, as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._start, self._size, self._position = file, start, max(end - start, 0), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + min(self._position, self._size))
        data = self._file.read(max(min(len(buffer), self._size - self._position), 0))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _embedded_files(file: IO[bytes]) -> tuple[list[Attachment], list[Attachment]]:
    """All the embedded files, and the ones among them that may be the invoice."""
    import pypdf  # Imported late: it takes 15 MB, and most processes never see a PDF.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file.
    reader = pypdf.PdfReader(file)
    stored = _count(_EMBEDDED, file)
    if reader.is_encrypted and not reader.decrypt(""):
        if not stored:
            return [], []
        raise Refusal(Reason.UNSUPPORTED_FORMAT, "it is a PDF that needs a password")
    catalog: Any = reader.root_object
    names = catalog["/Names"].get_object() if "/Names" in catalog else {}
    specs = list(_specs_in_name_tree(names["/EmbeddedFiles"])) if "/EmbeddedFiles" in names else []
    if not all("/EF" in spec for spec in specs):
        raise ValueError
    files = _named_streams([*specs, *_entries(catalog, "/AF")])
    if len(files) < stored:
        notes = (note for page in reader.pages for note in _entries(page, "/Annots"))
        of_pages = (spec for page in reader.pages for spec in _entries(page, "/AF"))
        more = _named_streams([*(note["/FS"] for note in notes if "/FS" in note), *of_pages])
        files |= {key: file for key, file in more.items() if key not in files}
    # An unlisted file means damage, unless an incremental update has replaced it.
    if len(files) < stored and not (files and _count(_UPDATE, file)):
        raise Refusal(Reason.MALFORMED_XML, "the PDF has an embedded file that it does not list")
    embedded = list(files.values())
    return embedded, to_read(embedded, _metadata(catalog) if embedded else b"")


def _metadata(catalog: Any) -> bytes:
    """The PDF's XMP metadata, or nothing if it is missing or unreadable.

    Without metadata, `to_read` goes by the attachments' names and relationships.
    """
    from pypdf.errors import PyPdfError

    with suppress(KeyError, AttributeError, ValueError, PyPdfError):
        return bytes(catalog["/Metadata"].get_data())
    return b""


def _specs_in_name_tree(tree: Any) -> Iterator[Any]:
    """Each embedded file's specification. pypdf's own list would silently omit damaged ones."""
    yield from _entries(tree, "/Names")[1::2]
    for branch in _entries(tree, "/Kids"):
        yield from _specs_in_name_tree(branch)


def _entries(owner: Any, key: str) -> list[Any]:
    return [entry.get_object() for entry in owner[key]] if key in owner else []


def _named_streams(specs: Iterable[Any]) -> dict[int, Attachment]:
    """The files, keyed by their streams, since PDF/A-3 lists each file twice."""
    files: dict[int, Attachment] = {}
    for spec in (spec for spec in specs if "/EF" in spec):
        stream = spec["/EF"]["/F" if "/F" in spec["/EF"] else "/UF"]
        name = str(spec["/UF" if "/UF" in spec else "/F"]).encode(errors="replace").decode()
        relationship = str(spec["/AFRelationship"]) if "/AFRelationship" in spec else ""
        files.setdefault(id(stream), Attachment(name, relationship, stream))
    return files


def _count(pattern: re.Pattern[bytes], file: IO[bytes]) -> int:
    count, rest = 0, b""
    for block in blocks_of(file):
        text = rest + block
        count += sum(found.end() > len(rest) for found in pattern.finditer(text))
        rest = text[-32:]
    return count


def _decoded(stream: Any, budget: Budget) -> bytes:
    from pypdf.generic import StreamObject

    limit = budget.limits.max_record_bytes
    if stream.get("/Filter") in ("/FlateDecode", ["/FlateDecode"]) and "/DecodeParms" not in stream:
        # pypdf's own decoder skips the checksum, and returns what it can of damaged data.
        inflater = zlib.decompressobj()
        data = inflater.decompress(StreamObject.get_data(stream), limit + 1)
        if len(data) <= limit and not inflater.eof:
            raise ValueError
    else:
        data = stream.get_data()
    if len(data) > limit:
        raise budget.limits.exceeded("max_record_bytes", "a file in the PDF")
    budget.unpack(len(data))
    return data


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (Refusal, MemoryError):  # An exceeded limit, or a fault that has its own message.
        raise
    except Exception:  # Damage can fail anywhere in pypdf, with any error.
        raise Refusal(Reason.MALFORMED_XML, "the PDF is corrupt") from None
