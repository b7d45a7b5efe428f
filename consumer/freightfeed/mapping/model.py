"""The Pydantic models of a whole mapping. Their docstrings become the help text in editors.

The keys for fields and groups are not listed here. They are generated from the record's own
declaration in `record/invoice.py`.
"""

import codecs
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from lxml import etree
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    WithJsonSchema,
    create_model,
    model_validator,
)

from freightfeed.mapping.base_model import Model
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.mapping.sources import (
    CodeCondition,
    Codes,
    Conventions,
    Source,
    SourceForm,
    XPath,
    listed,
)
from freightfeed.record.fields import Group
from freightfeed.record.invoice import INVOICE, SHIPMENTS


class Wrapping(Model):
    """Groups sibling elements, so that paths can read each group as if it were one element."""

    starts_at: XPath | None = None
    """Elements that each start a run of siblings. A run lasts until the next such element."""
    ends_before: XPath | None = None
    """Elements that end a run early, such as a summary after the last run."""
    each: XPath | None = None
    """The elements to group by their value at `by`. Use it in place of `starts_at`."""
    by: XPath | None = None
    """A path from each element to its key. An element without a key joins the one before it."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = {name for name, value in self if value}
        if given not in ({"starts_at"}, {"starts_at", "ends_before"}, {"each", "by"}):
            raise ValueError("needs starts_at, perhaps with ends_before, or else each and by")
        return self


class GroupSource(Model):
    """One source of a group's members. Without `each` or `starts_at`, it gives one member."""

    each: XPath | None = None
    """The elements that are the members. The fields' paths start at each of these elements."""
    starts_at: XPath | None = None
    """Use it in place of `each` if a member is a run of siblings. It selects each run's first."""
    ends_before: XPath | None = None
    """Elements that end a run early, such as a summary after the last member."""
    when: XPath | None = None
    """Use this source only where this XPath is true."""
    optional: bool = False
    """For charges, do not flag a record that has none. For other groups, flag no absent value."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.each and self.starts_at:
            raise ValueError("give exactly one of each and starts_at, or neither")
        if self.ends_before and not self.starts_at:
            raise ValueError("ends_before goes with starts_at")
        return self


class ShipmentSource(GroupSource):
    """One source of shipments. If you list several, the first that finds a shipment is used."""

    merge_by: Literal["pro_number"] | None = None
    """Members that have the same value in this field become one shipment."""


class BalanceRules(Model):
    """What the invoice's total includes, besides the charges and the tax."""

    includes: list[SourceForm] = []
    """Amounts that are always part of the total. Negate any that the total deducts."""
    may_include: list[SourceForm] = Field(default=[], max_length=6)
    """Amounts that count as part of the total only if that makes the invoice balance."""
    tax_usually_included: bool = False
    """Assume that the charges include the tax, unless the invoice balances with the tax added.

    It applies only where `tax_included` is not mapped.
    """


GROUP_MODELS: dict[str, type[GroupSource]] = {}
"""The model of each group's sources, by the group's key."""


def _inner_keys(group: Group) -> dict[str, Any]:
    """The model's keys for the maps and groups inside this group, such as `extra` and `parts`."""
    keys: dict[str, Any] = {}
    for name, field in group.maps.items():
        keys[name] = (dict[str, SourceForm], Field(default={}, description=field.doc))
    for name, inner in group.groups.items():
        one: Any = _group_model(inner)
        several = Annotated[
            list[one], BeforeValidator(listed, json_schema_input_type=one | list[one])
        ]
        keys[name] = (several, Field(default=[], description=inner.doc))
    return keys


def _group_model(group: Group) -> type[GroupSource]:
    if group.name not in GROUP_MODELS:
        keys: dict[str, Any] = {
            name: (SourceForm, Field(description=field.description))
            if field.needed
            else (SourceForm | None, Field(default=None, description=field.description))
            for name, field in group.values.items()
        }
        base = ShipmentSource if group is SHIPMENTS else GroupSource
        GROUP_MODELS[group.name] = create_model(
            f"{group.member}s", __base__=base, __doc__=base.__doc__, **keys, **_inner_keys(group)
        )
    return GROUP_MODELS[group.name]


AMOUNTS = "amounts"
"""The word that stands for all of a record's amounts in a question's `affects`."""

if TYPE_CHECKING:
    FieldName = str
    _Affected = str
    _InvoiceGroups = Model
else:
    FieldName = Literal[tuple(INVOICE.values)]
    _Affected = Literal[(AMOUNTS, *(n for n in INVOICE.values if n not in SHIPMENTS.values))]
    _InvoiceGroups = create_model("InvoiceGroups", __base__=Model, **_inner_keys(INVOICE))


class Question(Model):
    """An open question for the carrier. The values that it affects are null and flagged."""

    ask: str = Field(min_length=1, max_length=400)
    """The question, which becomes the hint of each flag."""
    affects: Annotated[
        list[_Affected], BeforeValidator(listed, json_schema_input_type=_Affected | list[_Affected])
    ] = Field(min_length=1)
    """The invoice's fields that depend on the answer. `amounts` is every amount and charge."""
    when: XPath | None = None
    """The question concerns only the records for which this XPath is true. Default: all."""


def _may_be_blank(questions: Any) -> Any:
    """Deleting the last question leaves the bare key `questions:`."""
    return {} if questions == "" else questions


# `document` expands `fuel: [A, B]` before validation, but the JSON Schema must allow the list.
_TEXT = {"type": "string"}
_LookupValue = Annotated[str, WithJsonSchema({"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]})]


def _known_encoding(name: str) -> str:
    """The XML parser's name for an encoding. It does not know Python's names, such as `latin-1`."""
    try:
        standard = codecs.lookup(name).name.replace("_", "-").replace("iso8859", "iso-8859")
        etree.XMLParser(encoding=standard)
    except LookupError:
        raise ValueError("unknown encoding") from None
    return standard


class Definition(Conventions, _InvoiceGroups):
    """How one carrier's, or one format's, XML becomes canonical invoices."""

    extends: str | None = None
    """A mapping in the same folder, or a built-in format, that this one builds on."""
    formats: Codes = []
    """Replaces `extends` if the carrier sends several formats. The other keys apply to each."""
    scac: str | None = None
    """The carrier's SCAC, for records whose file gives none."""
    record: Codes = Field(min_length=1)
    """The element that is one invoice, at any depth. `Parent/Name` also requires that parent."""
    group_by: XPath | None = None
    """A path from the record element. Elements with the same value there become one record."""
    header: bool = True
    """Whether a table's columns have titles. Without them, its cells are c1, c2 and so on."""
    wait_for: Codes = []
    """Elements around a record that are read to their end first, so that paths see all of them."""
    named_by: dict[str, str] = {}
    """Elements that paths may call by the value of an attribute, as in `segment: "@Id"`."""
    see_through: Codes = []
    """Elements that only wrap others. The names from `named_by` work as if these were not there."""
    define: dict[str, XPath | list[XPath] | Wrapping] = {}
    """Names for use in paths, as `$name`. Each is an XPath, a list of fallbacks, or a grouping."""
    namespaces: dict[str, str] = {}
    """The namespace URI for each prefix. A record in none of these is flagged `namespace_miss`."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The encoding of files that declare none. Default: UTF-8."""
    xsd: str | None = None
    """An XML Schema that files must satisfy. The path is relative to this file, in the registry."""
    allow_empty: bool = False
    """Count a file that has no records as published. By default it is quarantined."""
    skip_when: XPath | None = None
    """Records for which this XPath is true are counted and not published."""
    unreadable_when: XPath | None = None
    """Refuse the file if this XPath is true for a skipped record, which is then an invoice."""
    negate_when: XPath | CodeCondition | None = None
    """Change the sign of all the record's amounts where this holds, as for a credit note."""
    keep_negative_credits: bool = False
    """Do not apply `negate_when` to a record whose total is already written as negative."""
    seller_in_key: bool | None = None
    """Whether `document_key` starts with the seller's tax id. Default: if that is not optional."""
    required: list[FieldName] = ["invoice_id", "bill_date", "total_amount"]
    """A file is held if one of these fields is null in all its records."""
    lookups: dict[str, dict[str, _LookupValue]] = {}
    """Tables of codes, with entries like `LH: freight` or `fuel: [FSC, FUE]`. `*` is any other."""
    fields: dict[FieldName, SourceForm]
    """Where each canonical field comes from."""
    balance: bool | BalanceRules = True
    """How the total is checked against the charges; false if only some charges are read."""
    shape: ShapeRules = ShapeRules()
    """Which changes in the carrier's files are reported, and which of them hold a file."""
    questions: Annotated[dict[str, Question], BeforeValidator(_may_be_blank)] = {}
    """Open questions for the carrier, each under a name. Delete one when it has been answered."""


Owner = Definition | GroupSource
"""Anything that has sources for fields and groups: the whole mapping, or one source of a group."""


def field_sources(owner: Owner, group: Group) -> dict[str, Source]:
    """The source of each field that the owner maps."""
    if isinstance(owner, Definition):
        return owner.fields
    return {name: source for name in group.values if (source := getattr(owner, name))}


def map_sources(owner: Owner, name: str) -> dict[str, Source]:
    sources: dict[str, Source] = getattr(owner, name)
    return sources


def group_sources(owner: Owner, group: Group) -> list[GroupSource]:
    sources: list[GroupSource] = getattr(owner, group.name)
    return sources
