"""The parser's errors as refusals. Its own messages can quote the file, so they are not used."""

import re
from typing import Any

from freightfeed.errors import Reason, Refusal

TOLERATED = ("NS_ERR_UNDEFINED_NAMESPACE", "WAR_NS_URI")
"""An undeclared prefix, and a namespace name that is no URI. The tree is whole in spite of them."""
BARE_AMPERSAND = ("ERR_ENTITYREF_SEMICOL_MISSING", "ERR_NAME_REQUIRED")

_ENTITY = "only XML's own entities and those that the file defines in place are read"
_DECLARATION = "the XML declaration is broken, or the file is not saved in the encoding it declares"
_CAUSES = {
    "ERR_ENTITYREF_SEMICOL_MISSING": "a bare & must be written &amp;",
    "ERR_NAME_REQUIRED": "a bare & or < must be written &amp; or &lt;",
    "ERR_UNDECLARED_ENTITY": _ENTITY,
    "WAR_UNDECLARED_ENTITY": _ENTITY,
    "ERR_INVALID_ENCODING": (
        "the bytes are not in the declared encoding; a file that declares none needs `encoding`"
    ),
    "ERR_UNSUPPORTED_ENCODING": "the declared encoding is unknown",
    "ERR_XMLDECL_NOT_FINISHED": _DECLARATION,
    "ERR_INVALID_CHAR": "a character that XML forbids, or bytes in another encoding",
    "ERR_TAG_NAME_MISMATCH": "an end tag does not match its start tag",
    "ERR_DOCUMENT_EMPTY": "no element starts here, or the encoding is one such as UTF-32",
    "ERR_RESERVED_XML_NAME": "a new document starts here; the one before it may be cut off",
    "ERR_DOCUMENT_END": "something follows the root element",
}
# These errors never mean that the file is truncated, even when they occur at its end.
_WHOLE_FILE_FAULTS = ("ERR_DOCUMENT_END", "ERR_UNSUPPORTED_ENCODING")
# These leave the root open, even if the last bytes look like its end tag.
_UNFINISHED = {f"ERR_{what}_NOT_FINISHED" for what in ("TAG", "CDATA", "COMMENT", "PI")}
_UNFINISHED |= {"ERR_GT_REQUIRED"}
_ELEMENT = re.compile(
    r"Element '(?:\{[^}]*\})?([\w.-]+)'(?:, attribute '(?:\{[^}]*\})?([\w.-]+)')?"
)


def refusal_for(errors: list[Any], lines_before: int, has_end_tag: bool | None) -> Refusal:
    """`errors` are log entries. `has_end_tag` is None unless they were met at the input's end."""
    error, codes = errors[0], {error.type_name for error in errors}
    code = error.type_name
    if "ERR_NO_MEMORY" in codes:
        raise MemoryError
    if error.domain_name == "SCHEMASV":
        names = _ELEMENT.match(error.message)
        where = "/@".join(filter(None, names.groups())) if names else "the file"
        return Refusal(Reason.SCHEMA_INVALID, f"{where} breaks the XSD ({code})")
    where = f"line {error.line + lines_before}, column {error.column}"
    if code == "ERR_RESOURCE_LIMIT":
        problem = "elements are nested too deeply, or entities expand too far"
        return Refusal(Reason.LIMIT_EXCEEDED, f"{problem}, at {where}")
    is_at_end = has_end_tag is not None and code not in _WHOLE_FILE_FAULTS
    if is_at_end and (code in _UNFINISHED or not has_end_tag):
        return Refusal(Reason.TRUNCATED, f"the file ends before its root closes ({where})")
    cause = _DECLARATION if "ERR_XMLDECL_NOT_FINISHED" in codes else _CAUSES.get(code)
    return Refusal(Reason.MALFORMED_XML, f"{where}: {cause or 'not well-formed XML'} ({code})")
