"""A mapping as the rest of the program sees it: inherited, checked and versioned."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from lxml import etree

from freightfeed.mapping.language import Language
from freightfeed.mapping.model import Definition
from freightfeed.xpath.analysis import end_depth
from freightfeed.xpath.syntax import HERE, Expression, Path

Role = Literal[
    "value",
    "amount",
    "choice",
    "sign",
    "unit",
    "currency",
    "flag",
    "members",
    "skip",
    "grouping",
    "type",
]
"""What an XPath is used for. An `amount` is a value without `currency_at`, so its currency is
looked for beside it. A `choice` is a `when` that chooses between the sources of a field."""


@dataclass(frozen=True, slots=True, kw_only=True)
class MappedPath:
    """One XPath of a mapping, and where it is written."""

    field: str
    """The field that it feeds, as a profile names it: `total_amount`, `line_items.amount`,
    `line_items` (an `each`), or `record` for conditions on the whole."""
    key: str
    """Its place in the YAML, such as `fields.total_amount.path.1`."""
    xpath: str = "."
    tree: Expression = HERE
    scope: Path = HERE
    """The path from the record to the nodes at which this XPath starts."""
    is_condition: bool = False
    role: Role = "value"
    file: str
    """The YAML file that sets it, such as `carriers/DEMO.yaml` or `formats/ubl.yaml`."""
    line: int

    @property
    def place(self) -> str:
        """Such as `carriers/DEMO.yaml:14: fields.total_amount`."""
        return f"{self.file}:{self.line}: {self.key}"

    def leaves_record(self) -> bool:
        return end_depth(self.tree, end_depth(self.scope, 0)) < 0


class OpenQuestion(NamedTuple):
    """An entry of a mapping's `questions`, and where it is written."""

    file: str
    line: int
    name: str
    ask: str


class MappingText(NamedTuple):
    """A merged mapping and its XSD files as plain data, for another process to load."""

    name: str
    data: dict[str, Any]
    folder: str
    xsd_files: dict[str, bytes]
    format: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Mapping:
    name: str
    """The carrier id, or the format's name."""
    version: str
    """A hash of the resolved definition and its XSD."""
    plan: str
    """A hash that is equal for mappings that differ only in `scac`, so they share a reader."""
    language: Language
    paths: tuple[MappedPath, ...]
    record: MappedPath
    """Where `record` is set."""
    questions: tuple[OpenQuestion, ...]
    xsd: etree.XMLSchema | None
    text: MappingText
    format: str | None = None
    """Its name under the carrier's `formats`."""
    formats: tuple["Mapping", ...] = ()
    """For a carrier with `formats`, a mapping for each. The other fields are the first's."""

    @property
    def definition(self) -> Definition:
        return self.language.definition

    @property
    def each_format(self) -> tuple["Mapping", ...]:
        return self.formats or (self,)

    def of_format(self, name: str | None) -> "Mapping":
        return next(mapping for mapping in self.each_format if mapping.format == name)

    @cached_property
    def record_steps(self) -> list[list[str]]:
        return record_steps(self.definition.record)

    @cached_property
    def unprofiled(self) -> frozenset[str]:
        """The `see_through` wrappers. Profiles leave them out, since not every sender has them."""
        return frozenset(self.definition.see_through if self.definition.named_by else ())


def record_steps(names: list[str]) -> list[list[str]]:
    """The local names in each entry of a mapping's `record`."""
    return [[step.rpartition(":")[2] for step in name.split("/")] for name in names]
