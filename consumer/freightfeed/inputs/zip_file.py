"""The members of a zip file, each unpacked as it is read."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.member import Budget, Member, NoInvoice
from freightfeed.inputs.unpacked import BLOCK_BYTES, for_random_access, unpacked
from freightfeed.inputs.zip_directory import ZipDirectory, ZipEntry, corrupt

# For bzip2 and LZMA, `zipfile` does not limit how much one read unpacks.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Office documents are zips too, and have one of these members.
_OFFICE_FILES = {b"[Content_Types].xml", b"META-INF/manifest.rdf", b"manifest.rdf"}


def recognises(head: bytes) -> bool:
    return any(start.startswith(head[:4]) for start in (b"PK\3\4", b"PK\5\6"))


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    with for_random_access(content) as file:
        directory = ZipDirectory(file)
        budget.add_members(directory.count)
        size = 0
        for entry in directory:
            size += entry.size
            if entry.raw_name in _OFFICE_FILES:
                raise NoInvoice("a spreadsheet or another office document")
        budget.unpack(size)  # No member gives more than its entry says.
        for entry in directory:
            if entry.size or not entry.name.endswith(("/", "\\")):
                yield Member(entry.name, unpacked(partial(_blocks, file, directory, entry)))


def _blocks(file: IO[bytes], directory: ZipDirectory, entry: ZipEntry) -> Iterator[bytes]:
    if entry.is_encrypted:
        raise Refusal(Reason.UNSUPPORTED_FORMAT, "it is encrypted")
    if entry.method not in _METHODS:
        method = zipfile.compressor_names.get(entry.method, f"method {entry.method}")  # type: ignore[attr-defined]
        raise Refusal(
            Reason.UNSUPPORTED_FORMAT, f"it is packed with {method}; only deflate is read"
        )
    info = zipfile.ZipInfo()
    info.compress_type, info.CRC = entry.method, entry.crc
    info.compress_size, info.file_size = entry.packed_size, entry.size
    file.seek(directory.data_offset(entry))
    try:
        with zipfile.ZipExtFile(file, "r", info) as member:
            size = 0
            while block := member.read(BLOCK_BYTES):
                size += len(block)
                yield block
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise corrupt() from None
    if size != entry.size:
        raise corrupt()
