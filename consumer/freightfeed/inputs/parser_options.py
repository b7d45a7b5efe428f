"""lxml's parser options: it must open no other file or URL, and never skip over an error."""

from typing import Any

PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
    "recover": False,
    "huge_tree": True,  # Attachments exceed libxml2's 10 MB limit. `Limits` applies instead.
}
