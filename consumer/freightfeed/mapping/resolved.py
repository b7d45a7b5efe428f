"""A mapping as the rest of the program sees it: inherited, checked and versioned."""

from dataclasses import dataclass

from lxml import etree

from freightfeed.mapping.model import Definition


@dataclass(frozen=True, slots=True, kw_only=True)
class MappedPath:
    """One XPath of a mapping, and where it is written."""

    field: str
    """The canonical field that it feeds, as a profile names it: `total_amount`,
    `line_items.amount`, `line_items` (an `each`), or `record` for conditions on the whole."""
    key: str
    """Its place in the YAML, such as `fields.total_amount.path.1`."""
    xpath: str
    scope: str | None
    """The `each` or `starts_at` that it starts from; None for the record element."""
    file: str
    """The YAML file that sets it, such as `carriers/DEMO.yaml` or `formats/ubl.yaml`."""
    line: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Mapping:
    name: str
    """The carrier id, or the format's name."""
    version: str
    """A hash of the resolved definition and its XSD."""
    definition: Definition
    paths: tuple[MappedPath, ...]
    xsd: etree.XMLSchema | None = None
