"""The options under which libxml2 opens nothing, and drops nothing silently."""

from typing import Any

PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
    "recover": False,
    "huge_tree": True,  # Attachments pass libxml2's 10 MB; Limits takes its place.
}
