"""An element's or an attribute's name, as libxml2 gives it.

That is `{uri}name`, or `name`, or `prefix:name` where the file has not declared the prefix.
"""

from typing import Final
from urllib.parse import quote, unquote

from lxml import etree

from freightfeed.text_cache import TextCache, cached

UNDECLARED = "urn:freightfeed:undeclared:"
"""With a prefix appended, the namespace of elements whose file did not declare that prefix."""
_QUOTED = "urn:freightfeed:quoted:"


LOCAL_NAMES: Final = TextCache(lambda tag: tag[max(tag.rfind("}"), tag.rfind(":")) + 1 :])
local_name = LOCAL_NAMES.__getitem__


@cached
def namespace_of(tag: str) -> str:
    if tag[:1] == "{":
        uri = tag.rpartition("}")[0][1:]
        return unquote(uri.removeprefix(_QUOTED)) if uri.startswith(_QUOTED) else uri
    prefix = tag.rpartition(":")[0]
    return prefix and UNDECLARED + prefix


@cached
def writable(tag: str) -> str:
    """A tag that means the same, and that lxml allows on a new element."""
    try:
        etree.Element(tag)
    except ValueError:
        return f"{{{_QUOTED}{quote(namespace_of(tag), safe='')}}}{local_name(tag)}"
    return tag
