"""Which of the files in a PDF are its invoice, and which are only attached to it.

A forwarder may attach a terminal's e-invoice to its own invoice, as evidence of a charge. The
terminal's invoice must not be paid. Factur-X and ZUGFeRD mark a PDF's own invoice in three ways:
`DocumentFileName` in the XMP metadata names it, it has a standard file name, and its
`AFRelationship` is other than `Supplement`. Not every program writes all three marks, so the first
mark that is present decides.
"""

import re
from typing import Any, NamedTuple

_STANDARD_NAMES = {"factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml"}
# XMP gives a property as an element or as an attribute.
_DOCUMENT_FILE_NAME = re.compile(r""":DocumentFileName\s*(?:=\s*["']|[^<>]{0,200}>)([^<"']*)""")


class Attachment(NamedTuple):
    name: str
    relationship: str
    stream: Any

    @property
    def has_standard_name(self) -> bool:
        return self.name.lower() in _STANDARD_NAMES

    @property
    def is_supplement(self) -> bool:
        return self.relationship == "/Supplement"


def to_read(files: list[Attachment], xmp: bytes) -> list[Attachment]:
    """The attachments that are, or may be, the PDF's own invoice. `xmp` is the PDF's metadata."""
    found = _DOCUMENT_FILE_NAME.findall(xmp.decode(errors="replace"))
    stated = {name.strip().lower() for name in found}
    # A supplement may have the same name as the invoice, so the other attachments are tried first.
    main = [file for file in files if not file.is_supplement]
    for candidates in (main, files):
        if named := [file for file in candidates if file.name.lower() in stated]:
            return named
    if any(file.has_standard_name for file in main):
        return [f for f in main if f.has_standard_name or f.relationship == "/Alternative"]
    return main
