"""Spelling file names that are not UTF-8, since a URI in an event or a record must be text.

SFTP's names are bytes, and older clients send Latin-1. In such a name, each stray byte and each
percent sign is percent-encoded, so that `Müller.xml` in Latin-1 becomes `M%FCller.xml`. Any other
name is spelled as it is.
"""

import re
from urllib.parse import unquote_to_bytes

_ESCAPED = re.compile("[%\udc80-\udcff]")


def spell(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        text = name.decode(errors="surrogateescape")
        return _ESCAPED.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", text)


def meanings(path: str) -> list[bytes]:
    """The paths on the server that `spell` could turn into `path`.

    The path with its percent signs taken literally comes first, and is used if it exists.
    """
    literal = path.encode(errors="surrogateescape")
    decoded = b"/".join(map(_decoded, literal.split(b"/")))
    return [literal] if decoded == literal else [literal, decoded]


def _decoded(spelling: bytes) -> bytes:
    name = unquote_to_bytes(spelling)
    return name if spell(name).encode() == spelling else spelling
