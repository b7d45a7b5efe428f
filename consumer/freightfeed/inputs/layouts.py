"""Fingerprints of members that the mapping does not read, to recognise them in later files.

A program cannot tell a harmless manifest from a list of invoices. So the gate holds a file that has
an unread member with data, until an operator has accepted the member's *layout*: a table's header
row, the keys of JSON, or the root element of XML. Baselines store the digests of accepted layouts,
so the way that a digest is computed must never change.
"""

import re
from hashlib import blake2b
from typing import IO, NamedTuple

from freightfeed.inputs.lookalikes import JSON, TABLE, Lookalike, as_ascii, rows_of_table
from freightfeed.inputs.unpacked import BLOCK_BYTES
from freightfeed.limits import Limits
from freightfeed.xpath.tags import local_name

_JSON_STRING = re.compile(rb'"((?:[^"\\]++|\\.)*+)"?(\s*:)?', re.DOTALL)


class Layout(NamedTuple):
    digest: str
    """Only a hash is stored, because in a table without a header the first row is invoice data."""
    label: str
    """The layout's name in reports, such as `/Manifest` for XML or `table 5f0c1e2a` for a table."""
    description: str
    likeness: str
    """What other members of this layout share, such as "the same header row"."""


def of_xml(root_tag: str) -> Layout:
    name = local_name(root_tag)
    digest = _digest("XML", root_tag.encode())
    return Layout(digest, f"/{name}", "XML without a record element", "the same root element")


def of_other(kind: Lookalike, content: IO[bytes], file_name: str, limits: Limits) -> Layout:
    content.seek(0)
    if kind is TABLE:
        text = as_ascii(content.read(BLOCK_BYTES))
        header = (rows_of_table(text) or text.strip().splitlines())[0].strip()
        return _labelled("table", header, kind.description, "the same header row")
    if kind is JSON:
        keys = _keys(as_ascii(content.read(limits.max_record_bytes)), limits.max_paths)
        return _labelled("JSON", keys, kind.description, "the same keys")
    # Other content, such as a spreadsheet's, is not read, so only the name is left to go by.
    name = re.sub(r"\d+", "0", file_name).encode()
    return _labelled("file", name, kind.description, "the same name apart from its digits")


def of_the_rest(so_far: Layout | None, one_more: Layout) -> Layout:
    """Combine the layouts that exceed the number that a file's report can list into one layout."""
    both = f"{so_far.digest if so_far else ''}{one_more.digest}".encode()
    return _labelled("others", both, "data in one of many more layouts", "exactly these layouts")


def _keys(text: bytes, most: int) -> bytes:
    """The JSON's opening brackets, followed by its keys at every depth.

    The brackets tell apart documents that have no keys, such as `[1, 2]` and `[[1, 2]]`.
    """
    keys = set()
    for string in _JSON_STRING.finditer(text):
        if string[2]:
            keys.add(string[1])
            if len(keys) >= most:
                break
    opening = re.findall(rb"[\[{]", text[:BLOCK_BYTES].partition(b'"')[0])[:2]
    return b'"'.join([b"".join(opening), *sorted(keys)])


def _labelled(word: str, content: bytes, description: str, likeness: str) -> Layout:
    digest = _digest(word, content)
    return Layout(digest, f"{word} {digest[:8]}", description, likeness)


def _digest(word: str, content: bytes) -> str:
    return blake2b(word.encode() + b"\0" + content, digest_size=8).hexdigest()
