"""The `shape` section of a mapping."""

from pydantic import BaseModel, ConfigDict


class ShapeRules(BaseModel):
    """What a profile records, and how its changes are judged."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    ignore: list[str] = []
    """Paths that are never reported, with all below them. `*` is a wildcard."""
    watch: list[str] = []
    """Paths whose distinct values are recorded as a code list. `*` is a wildcard."""
    qualifiers: dict[str, str] = {}
    """Element name (or `*`) to the `@attribute` or child whose value becomes part of its path."""
    record_type: str | None = None
    """XPath whose value names the record's type. Default: the record element's name."""
