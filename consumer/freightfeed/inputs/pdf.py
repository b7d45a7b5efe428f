"""The files that are embedded in a PDF, as Factur-X and ZUGFeRD embed their invoice.

pypdf is lenient: it skips what it cannot read, which here would lose an invoice without an error.
So this module checks the end of the file itself, walks the list of files itself, and compares that
list with a count of the embedded files in the raw bytes.
"""

import io
import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.lookalikes import Lookalike, Treatment
from freightfeed.inputs.member import Budget, Member, NoInvoice
from freightfeed.inputs.unpacked import blocks_of, for_random_access

_TAIL_BYTES = 4096
_MORE_PDF = re.compile(rb"[\0\s]*(?:[\d%]|xref)")
# These are in dictionaries that are never compressed or encrypted, so the file's bytes show each.
_EMBEDDED = re.compile(rb"/Type\s{0,8}/EmbeddedFile\W")
_UPDATE = re.compile(rb"/Prev\s{1,8}\d{1,12}\s{0,8}[/>]")


def recognises(head: bytes) -> bool:
    return b"%PDF-".startswith(head.lstrip()[:5] or b"?")


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    with for_random_access(content) as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
        # pypdf would make what it can of half a file, and find nothing embedded.
        _, end, rest = file.read().rpartition(b"%%EOF")
        if not end or _MORE_PDF.match(rest):
            raise Refusal(Reason.TRUNCATED, "the PDF ends early")
        with _refusing_damage():
            embedded = _embedded_files(file)
        budget.add_members(len(embedded))
        if not embedded:
            raise NoInvoice(Lookalike("a PDF with no embedded invoice XML", Treatment.SKIP))
        for name, stream in embedded:
            with _refusing_damage():
                data = _decoded(stream, budget)
            yield Member(name, io.BytesIO(data))


def _embedded_files(file: IO[bytes]) -> list[tuple[str, Any]]:
    import pypdf  # Only here: most processes never meet a PDF, and would carry its 15 MB.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file.
    reader = pypdf.PdfReader(file)
    stored = _count(_EMBEDDED, file)
    if reader.is_encrypted and not reader.decrypt(""):
        if not stored:
            return []
        raise Refusal(Reason.UNSUPPORTED_FORMAT, "it is a PDF that needs a password")
    catalog: Any = reader.root_object
    names = catalog["/Names"].get_object() if "/Names" in catalog else {}
    specs = list(_specs_in_name_tree(names["/EmbeddedFiles"])) if "/EmbeddedFiles" in names else []
    if not all("/EF" in spec for spec in specs):
        raise ValueError
    files = _named_streams([*specs, *_entries(catalog, "/AF")])
    if len(files) < stored:
        notes = (note for page in reader.pages for note in _entries(page, "/Annots"))
        files |= _named_streams(note["/FS"] for note in notes if "/FS" in note)
    # An unlisted file means damage, unless an incremental update has replaced it.
    if len(files) < stored and not (files and _count(_UPDATE, file)):
        raise Refusal(Reason.MALFORMED_XML, "the PDF has an embedded file that it does not list")
    return list(files.values())


def _specs_in_name_tree(tree: Any) -> Iterator[Any]:
    """pypdf's own list leaves out what it cannot read."""
    yield from _entries(tree, "/Names")[1::2]
    for branch in _entries(tree, "/Kids"):
        yield from _specs_in_name_tree(branch)


def _entries(owner: Any, key: str) -> list[Any]:
    return [entry.get_object() for entry in owner[key]] if key in owner else []


def _named_streams(specs: Iterable[Any]) -> dict[int, tuple[str, Any]]:
    """Each file's name and stream, keyed by the stream, since PDF/A-3 lists each file twice."""
    files: dict[int, tuple[str, Any]] = {}
    for spec in (spec for spec in specs if "/EF" in spec):
        stream = spec["/EF"]["/F" if "/F" in spec["/EF"] else "/UF"]
        name = str(spec["/UF" if "/UF" in spec else "/F"]).encode(errors="replace").decode()
        files.setdefault(id(stream), (name, stream))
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
    except (Refusal, MemoryError):  # Limits, and the faults that are named above.
        raise
    except Exception:  # Damage can fail anywhere in pypdf, with any error.
        raise Refusal(Reason.MALFORMED_XML, "the PDF is corrupt") from None
