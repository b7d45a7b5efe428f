"""The start of a file, and the two repairs that are made there."""

import codecs
import re
from dataclasses import dataclass

from freightfeed.xpath.nodes import UNDECLARED

# Latin-1 maps bytes to characters one to one, so it shows the markup of any ASCII-based encoding.
_VIEWS = {codecs.BOM_UTF8: "latin-1", codecs.BOM_UTF16_LE: "utf-16-le"}
_VIEWS[codecs.BOM_UTF16_BE] = "utf-16-be"
_UNMARKED_VIEWS = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_DECLARATION = re.compile(r"([ \t\r\n]*)(<\?xml\s[^>]*>)")
_PREFIX = re.compile(r"\sxmlns:([^\s=]++)\s*=")
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_ASIDE = r"<!--.*?-->|<\?.*?\?>"
_DOCTYPE = rf"<!DOCTYPE(?:[^\[>\"']|{_QUOTED}|\[(?:{_ASIDE}|{_QUOTED}|[^\]])*+\])*+>"
_ROOT = re.compile(
    rf"(?:\s|{_ASIDE}|{_DOCTYPE})*+<([^ \t\r\n/>!?]++)((?:[^>\"'/]|{_QUOTED})*+)/?>", re.DOTALL
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prolog:
    head: bytes
    """The file's first bytes, repaired."""
    declares_encoding: bool
    view: str
    root_name: str | None
    inserted: tuple[int, int]
    """The line on which prefixes were declared, and how many characters that took."""

    def ends_the_root(self, tail: bytes) -> bool:
        """Whether a file with these last bytes was sent to its end."""
        text = tail.decode(self.view, "replace")
        ending = rf"</{re.escape(self.root_name or '')}\s*>(?:\s|{_ASIDE})*+$"
        return re.search(ending, text, re.DOTALL) is not None


def read_prolog(head: bytes, prefixes: list[str]) -> Prolog:
    """Move white space behind the declaration, and declare the mapping's prefixes on the root."""
    mark = next((mark for mark in _VIEWS if head.startswith(mark)), b"")
    view = _VIEWS.get(mark) or _UNMARKED_VIEWS.get(head[:2], "latin-1")
    text = head[len(mark) :].decode(view, "replace")
    declaration, root = _DECLARATION.match(text), _ROOT.match(text)
    # Only the text up to the root's name is written again, so a bad byte stays a bad byte.
    end = root.end(1) if root else declaration.end() if declaration else 0
    start, rest = text[:end], head[len(mark) + len(text[:end].encode(view)) :]
    if declaration:
        start = declaration[2] + declaration[1] + start[declaration.end() :]
    declared = _PREFIX.findall(root[2]) if root else []
    added = "".join(
        f' xmlns:{prefix}="{UNDECLARED}{prefix}"'
        for prefix in prefixes
        if root and prefix not in declared
    )
    return Prolog(
        head=mark + (start + added).encode(view) + rest,
        declares_encoding=bool(mark or b"\0" in head[:2])
        or bool(declaration and "encoding" in declaration[2]),
        view=view,
        root_name=root[1] if root else None,
        inserted=(start.count("\n") + 1, len(added)),
    )
