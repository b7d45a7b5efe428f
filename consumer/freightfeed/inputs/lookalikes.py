"""Telling XML from other files by their first bytes, and naming the type of those others."""

import re
from typing import NamedTuple


class Lookalike(NamedTuple):
    description: str
    may_hold_invoices: bool = False
    """Such a member refuses the whole file. Any other is skipped."""


_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?i:!DOCTYPE\s+html|html[\s>])")
_XML = re.compile(
    # UTF-32, UTF-16, EBCDIC, and encodings based on ASCII. The parser checks the rest.
    rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|\0+<|Lo\xa7\x94|(?:\xef\xbb\xbf)?\s*(?:<|$)"
    # Cut short within the first character.
    rb"|(?:\xef\xbb?|\xff|\xfe|\0)$"
)
_BINARY = rb".*?[\0-\x08\x0e-\x19\x1b-\x1f]"
# The first pattern that matches counts.
_LOOKALIKES = {
    rb"(?:\xef\xbb\xbf)?\s*UN[AB]\W": Lookalike("EDIFACT", True),
    rb"(?:\xef\xbb\xbf)?\s*(?:GS|ST)\*": Lookalike("X12 without its ISA", True),
    rb"7z\xbc\xaf": Lookalike("a 7z archive", True),
    rb"Rar!\x1a": Lookalike("a RAR archive", True),
    rb".{257}ustar": Lookalike("a tar archive", True),
    rb"BZh[1-9]": Lookalike("bzip2 data", True),
    rb"\xfd7zXZ": Lookalike("xz data", True),
    rb"\x28\xb5\x2f\xfd": Lookalike("Zstandard data", True),
    rb"-----BEGIN PGP (?:SIGNED )?MESSAGE|\x85[\x01\x02].\x03": Lookalike("a PGP message", True),
    rb"\x30[\x80-\x84].{0,4}\x06\x09.{8}\x03": Lookalike("encrypted CMS data", True),
    rb"\s*(?:PD94bW|77u/PD94|UEsDB|H4sI)": Lookalike("a file in base64", True),
    rb"(?:[\w-]+: [^\n]*\n)*?(?i:MIME-Version|Content-Type):": Lookalike("a MIME message", True),
    rb"\xd0\xcf\x11\xe0": Lookalike("a spreadsheet or another office document"),
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*": Lookalike("an image"),
    _HTML.pattern: Lookalike("a web page"),
    _BINARY: Lookalike("binary data"),
    rb".*?<\?xml\s": Lookalike("XML with other text before it", True),
    rb"(?:\xef\xbb\xbf)?\s*[\[{]": Lookalike("JSON"),
    rb"[^\n]*[,;\t]": Lookalike("a table, such as CSV"),
}


def is_xml(head: bytes) -> bool:
    return bool(_XML.match(head)) and not (_HTML.match(head) or _is_utf16_text(head))


def _is_utf16_text(head: bytes) -> bool:
    """Windows saves notes and tables in UTF-16 too."""
    return bool(re.match(rb"\xff\xfe(?:\s\0)*[^<\s\0]\0|\xfe\xff(?:\0\s)*\0[^<\s\0]", head))


def lookalike(head: bytes) -> Lookalike:
    if _is_utf16_text(head):
        return Lookalike("text in UTF-16", head[2:].strip(b"\0").startswith(b"I\0S\0A"))
    fitting = (kind for start, kind in _LOOKALIKES.items() if re.match(start, head, re.DOTALL))
    return next(fitting, Lookalike("plain text"))
