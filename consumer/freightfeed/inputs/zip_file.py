"""The members of a zip file, each unpacked as it is read."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs import deflate64
from freightfeed.inputs.lookalikes import OFFICE_TEXT, SPREADSHEET, Lookalike
from freightfeed.inputs.member import Aside, Budget, Member, NoInvoice
from freightfeed.inputs.unpacked import BLOCK_BYTES, for_random_access, unpacked
from freightfeed.inputs.zip_directory import ZipDirectory, ZipEntry, corrupt

NAME = "zip"
SUFFIXES: tuple[str, ...] = (".zip",)

# bzip2 and LZMA are left out, because `zipfile` does not limit how much one read of them unpacks.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, deflate64.METHOD)
# Office documents are zips too. Microsoft's have a main part, and OpenDocument states its type.
_WORKBOOKS = {b"xl/workbook.xml", b"xl/workbook.bin"}
_TEXTS = {b"word/document.xml", b"ppt/presentation.xml"}
_PART_OF_TEXT = re.compile(
    rb"\[Content_Types]\.xml$|(?:_rels|docProps|docMetadata|customXml|word|ppt)/"
)
_OPEN_DOCUMENT = re.compile(rb"PK.{28}mimetypeapplication/vnd\.oasis\.opendocument\.(\w+)", re.S)
# Some Microsoft libraries add this list of content types to any zip, even one that has only
# invoices.
_PACKING_LIST = b"[Content_Types].xml"


def recognises(head: bytes) -> bool:
    return any(start.startswith(head[:4]) for start in (b"PK\3\4", b"PK\5\6"))


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    with for_random_access(content, budget.limits.spool_dir) as file:
        directory = ZipDirectory(file)
        budget.add_members(directory.count)
        if kind := _office_document(file, directory):
            raise NoInvoice(kind)
        # The stated sizes are safe to count, because no member is unpacked beyond its stated size.
        budget.unpack(sum(entry.size for entry in directory))
        for entry in directory:
            if entry.size or not entry.name.endswith(("/", "\\")):
                member = Aside if entry.raw_name == _PACKING_LIST else Member
                yield member(entry.name, unpacked(partial(_blocks, file, directory, entry)))


def _office_document(file: IO[bytes], directory: ZipDirectory) -> Lookalike | None:
    file.seek(0)
    if stated := _OPEN_DOCUMENT.match(file.read(100)):
        return SPREADSHEET if stated[1].startswith(b"spreadsheet") else OFFICE_TEXT
    has_text, has_other_files = False, False
    for entry in directory:
        if entry.raw_name in _WORKBOOKS:
            return SPREADSHEET
        has_text |= entry.raw_name in _TEXTS
        has_other_files = has_other_files or not _PART_OF_TEXT.match(entry.raw_name)
    return OFFICE_TEXT if has_text and not has_other_files else None


def _blocks(file: IO[bytes], directory: ZipDirectory, entry: ZipEntry) -> Iterator[bytes]:
    if entry.is_encrypted:
        raise Refusal(Reason.UNSUPPORTED_FORMAT, "it is encrypted")
    if entry.method not in _METHODS:
        method = zipfile.compressor_names.get(entry.method, f"method {entry.method}")  # type: ignore[attr-defined]
        raise Refusal(
            Reason.UNSUPPORTED_FORMAT,
            f"it is packed with {method}; only Deflate and Deflate64 are read",
        )
    file.seek(directory.data_offset(entry))
    unpack = deflate64.blocks if entry.method == deflate64.METHOD else _blocks_by_zipfile
    size = 0
    for block in unpack(file, entry):
        size += len(block)
        yield block
    if size != entry.size:
        raise corrupt()


def _blocks_by_zipfile(file: IO[bytes], entry: ZipEntry) -> Iterator[bytes]:
    info = zipfile.ZipInfo()
    info.compress_type, info.CRC = entry.method, entry.crc
    info.compress_size, info.file_size = entry.packed_size, entry.size
    try:
        with zipfile.ZipExtFile(file, "r", info) as member:
            yield from iter(lambda: member.read(BLOCK_BYTES), b"")
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise corrupt() from None
