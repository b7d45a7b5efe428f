"""The parser's errors as refusals. Its own messages can quote the file, so they are not used."""

import re
from typing import Any

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.prolog import Prolog

_AMPERSAND = "a bare & must be written &amp;"
_ENTITY = "only XML's own entities and those that the file defines in place are read"
_ENCODING = "the bytes are not in the declared encoding; a file that declares none needs `encoding`"
_CAUSES = {
    "ERR_ENTITYREF_SEMICOL_MISSING": _AMPERSAND,
    "ERR_NAME_REQUIRED": "a bare & or < must be written &amp; or &lt;",
    "ERR_UNDECLARED_ENTITY": _ENTITY,
    "WAR_UNDECLARED_ENTITY": _ENTITY,
    "ERR_INVALID_ENCODING": _ENCODING,
    "ERR_UNSUPPORTED_ENCODING": "the declared encoding is unknown",
    "ERR_INVALID_CHAR": "a character that XML forbids, or bytes in another encoding",
    "ERR_TAG_NAME_MISMATCH": "an end tag does not match its start tag",
    "ERR_DOCUMENT_EMPTY": "the file does not start with XML",
    "ERR_RESERVED_XML_NAME": "an XML declaration comes late, as when two files are joined",
    "ERR_DOCUMENT_END": "something follows the root element",
    "WAR_NS_URI": "a namespace's name is no URI, as when it holds a space or a backslash",
    "NS_ERR_UNDEFINED_NAMESPACE": "a prefix is declared neither in the file nor under `namespaces`",
}
# The parser stumbles over these at some place in the declaration, and does not say why.
_WRONG_STARTS = {
    rb"<\?xml[^>]*encoding\s*=\s*.(?i:UTF-?16|UTF-?32|unicode)": (
        "the file declares UTF-16 or UTF-32, but was saved in another encoding"
    ),
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "the file is in UTF-32; save it as UTF-8",
}
_WHOLE_FILE_FAULTS = ("ERR_DOCUMENT_END", "ERR_UNSUPPORTED_ENCODING")
# These leave the root open, even if the last bytes look like its end tag.
_UNFINISHED = {f"ERR_{what}_NOT_FINISHED" for what in ("TAG", "CDATA", "COMMENT", "PI")}
_FIRST_BYTES = (b"\xff", b"\xfe", b"\0", b"\x1f")  # Of UTF-16, and of gzip.
BARE_AMPERSAND = ("ERR_ENTITYREF_SEMICOL_MISSING", "ERR_NAME_REQUIRED")
_ELEMENT = re.compile(
    r"Element '(?:\{[^}]*\})?([\w.-]+)'(?:, attribute '(?:\{[^}]*\})?([\w.-]+)')?"
)


def refusal_for(error: Any, prolog: Prolog, tail: bytes | None) -> Refusal:
    """`error` is a log entry; `tail` is the file's last bytes, if it was met at the file's end."""
    code = error.type_name
    if code == "ERR_NO_MEMORY":
        raise MemoryError
    if error.domain_name == "SCHEMASV":
        names = _ELEMENT.match(error.message)
        where = "/@".join(filter(None, names.groups())) if names else "the file"
        return Refusal(Reason.SCHEMA_INVALID, f"{where} breaks the XSD ({code})")
    for start, cause in _WRONG_STARTS.items():
        if re.match(start, prolog.head):
            return Refusal(Reason.MALFORMED_XML, cause)
    line, shift = prolog.inserted
    column = error.column - shift if error.line == line and error.column > shift else error.column
    where = f"line {error.line}, column {column}"
    if code == "ERR_RESOURCE_LIMIT":
        return Refusal(Reason.LIMIT_EXCEEDED, f"nesting or entity expansion runs away at {where}")
    if tail is not None and code not in _WHOLE_FILE_FAULTS:
        text = prolog.head[:1024].decode(prolog.view, "ignore").lstrip("\ufeff\xef\xbb\xbf \t\r\n")
        is_xml = text.startswith("<") or not text or prolog.head in _FIRST_BYTES
        if is_xml and (code in _UNFINISHED or not prolog.ends_the_root(tail)):
            return Refusal(Reason.TRUNCATED, f"the file ends before its root closes ({where})")
    cause = _CAUSES.get(code, "not well-formed XML")
    return Refusal(Reason.MALFORMED_XML, f"{where}: {cause} ({code})")
