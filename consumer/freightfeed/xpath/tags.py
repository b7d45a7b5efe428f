"""An element's or an attribute's name, as libxml2 gives it.

That is `{uri}name`, or `name`, or `prefix:name` where the file has not declared the prefix.
"""

from functools import lru_cache
from urllib.parse import quote, unquote

from lxml import etree

UNDECLARED = "urn:freightfeed:undeclared:"
"""With a prefix appended, the namespace of elements whose file did not declare that prefix."""
_QUOTED = "urn:freightfeed:quoted:"
_LONGEST_CACHED = 300


def local_name(tag: str) -> str:
    return tag[max(tag.rfind("}"), tag.rfind(":")) + 1 :]


def namespace_of(tag: str) -> str:
    if tag[:1] == "{":
        uri = tag.rpartition("}")[0][1:]
        return unquote(uri.removeprefix(_QUOTED)) if uri.startswith(_QUOTED) else uri
    prefix = tag.rpartition(":")[0]
    return prefix and UNDECLARED + prefix


def writable(tag: str) -> str:
    """A tag that means the same, and that lxml allows on a new element."""
    return _recently_writable(tag) if len(tag) < _LONGEST_CACHED else _writable(tag)


def _writable(tag: str) -> str:
    try:
        etree.Element(tag)
    except ValueError:
        return f"{{{_QUOTED}{quote(namespace_of(tag), safe='')}}}{local_name(tag)}"
    return tag


_recently_writable = lru_cache(maxsize=1024)(_writable)
