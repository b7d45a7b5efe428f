"""The mapping language, as models. The descriptions become editors' help."""

import codecs
import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from lxml import etree
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from freightfeed.mapping.canonical import FieldName
from freightfeed.mapping.shape_rules import ShapeRules


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _whole_date(pattern: str) -> str:
    sample = datetime(2026, 11, 23, tzinfo=UTC)
    try:
        whole = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()  # noqa: DTZ007
    except (ValueError, re.error):
        whole = False
    if not whole:
        raise ValueError("a date format needs a year, a month and a day, as in %m/%d/%Y")
    return pattern


def _known_encoding(name: str) -> str:
    """The name under which the XML parser knows it: Python's `latin-1` is not one."""
    try:
        standard = codecs.lookup(name).name.replace("_", "-").replace("iso8859", "iso-8859")
        etree.XMLParser(encoding=standard)
    except LookupError:
        raise ValueError("unknown encoding") from None
    return standard


XPath = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Codes = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
DateFormat = Annotated[str, AfterValidator(_whole_date)]


class CodeCondition(_Model):
    """A yes or no read from a code. Any other code, or none, is flagged and not guessed."""

    path: XPath
    """Where the code is."""
    lookup: str | None = None
    """The table under `lookups` that translates the code first."""
    is_: Codes = Field(alias="is")
    """The codes that mean yes."""
    otherwise: Codes
    """The codes that mean no. List "" if an absent code means no."""
    unless: XPath | None = None
    """No, whatever the code, where this XPath is true, as for a total that has its sign."""
    ambiguous_when: XPath | None = None
    """A yes is flagged `ambiguous` where this XPath is true, as for a credit that is negative."""


class Conventions(_Model):
    """How values are written. Set for the whole mapping, or for one source."""

    date_formats: list[DateFormat] | None = None
    """strptime patterns. ISO 8601 dates are always read."""
    decimal_separator: Literal[".", ","] | None = None
    """The decimal mark. Default: a point."""
    thousands_separator: Literal[",", ".", " ", "'", ""] | None = None
    """The only grouping mark allowed; "" allows none. Default: any but the decimal mark."""
    null_values: Codes | None = None
    """Texts that mean "no value", such as N/A."""
    default_unit: str | None = None
    """The unit of a weight whose file states none, such as lb or kg."""


class Source(Conventions):
    """Where a value comes from: a path, a list of fallbacks, or an object with options."""

    path: "XPath | list[SourceForm] | None" = None
    """XPath 1.0, or a list of sources tried in order."""
    value: str | None = None
    """A constant. Numbers take a decimal point, and dates the ISO form."""
    join: "list[SourceForm] | None" = None
    """Texts joined with `separator`. Absent unless every part that is not optional is there."""
    add: "list[SourceForm] | None" = None
    """Numbers added exactly. Absent unless every part that is not optional is there."""
    separator: str = ""
    """What `join` puts between its parts."""
    when: XPath | None = None
    """Use this source only where this XPath is true."""
    optional: bool = False
    """An absent value is not flagged."""
    default: str | None = None
    """The constant to use when the value is absent. An unreadable value is still flagged."""
    pick: Literal["first", "last", "sum"] | None = None
    """What to do with several matches. Without it, different ones are `ambiguous`."""
    implied_decimals: int | None = Field(default=None, ge=0, le=9)
    """Digits that follow an unwritten decimal mark: with 2, 1700 is 17.00."""
    unit: "SourceForm | None" = None
    """The weight's unit. Without it, weights are in `default_unit`, or pounds."""
    lookup: str | None = None
    """The table under `lookups` that translates the text."""
    negate_when: XPath | CodeCondition | None = None
    """Change the number's sign where this holds."""
    min: Decimal | None = None
    """A smaller number is kept, and flagged `out_of_range`."""
    max: Decimal | None = None
    """A larger number is kept, and flagged `out_of_range`."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        origins = [o for o in (self.path, self.value, self.join, self.add) if o is not None]
        if len(origins) != 1:
            raise ValueError("a source needs exactly one of path, value, join and add")
        if origins[0] == []:
            raise ValueError("a list of sources cannot be empty")
        return self


def _as_source(value: Any) -> Any:
    return {"path": value} if isinstance(value, str | list) else value


SourceForm = Annotated[
    Source, BeforeValidator(_as_source, json_schema_input_type=str | list[Any] | Source)
]
Source.model_rebuild()


class LineItems(_Model):
    """One source of charges. Its paths start at the charge's element."""

    each: XPath
    """The charges' elements, from the record."""
    optional: bool = False
    """A record with no charges is not flagged, if every source says so."""
    code: SourceForm | None = None
    """The carrier's own code."""
    description: SourceForm | None = None
    """The carrier's own words."""
    amount: SourceForm
    """What is charged; negative for a discount."""
    category: SourceForm | None = None
    """freight, fuel, accessorial, discount, tax or other; usually from a lookup."""


class Shipments(_Model):
    """One source of shipments. Its paths start at the wrapper, or at the run as if wrapped."""

    each: XPath | None = None
    """Wrapper elements, one per shipment."""
    starts_at: XPath | None = None
    """Elements that each start a run of siblings, which lasts until the next."""
    ends_before: XPath | None = None
    """Elements that end a run early, such as a summary after the last."""
    when: XPath | None = None
    """Use this source only for records where this XPath is true."""
    merge_by: Literal["pro_number"] | None = None
    """Groups with the same value of this field are one shipment."""
    pro_number: SourceForm | None = None
    ship_date: SourceForm | None = None
    origin_zip: SourceForm | None = None
    dest_zip: SourceForm | None = None
    origin_country: SourceForm | None = None
    dest_country: SourceForm | None = None
    weight_lbs: SourceForm | None = None
    freight_class: SourceForm | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.each is None) == (self.starts_at is None):
            raise ValueError("shipments need exactly one of each and starts_at")
        if self.ends_before and not self.starts_at:
            raise ValueError("ends_before goes with starts_at")
        return self


class Definition(Conventions):
    """How one carrier's, or one format's, XML becomes canonical invoices."""

    extends: str | None = None
    """A mapping in the same folder, or a built-in format, that this one builds on."""
    scac: str | None = None
    """The carrier's SCAC, for records whose file gives none."""
    record: Codes = Field(min_length=1)
    """The name of each invoice element, at any depth. `Parent/Name` narrows it."""
    namespaces: dict[str, str] = {}
    """Prefix to URI. A record in none of these is flagged `namespace_miss`."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The encoding of files that declare none. Default: UTF-8."""
    xsd: str | None = None
    """A schema that files must satisfy: a path from this file, inside the registry."""
    allow_empty: bool = False
    """A file with no records is published with none, not quarantined."""
    skip_when: XPath | None = None
    """Records for which this XPath is true are counted and not published."""
    negate_when: XPath | CodeCondition | None = None
    """Change the sign of all the record's amounts where this holds, as for a credit note."""
    required: list[FieldName] = ["invoice_id", "bill_date", "total_amount"]
    """A file in which one of these stays empty is held."""
    lookups: dict[str, dict[str, str]] = {}
    """Named tables from the carrier's codes to ours. The key `*` catches all others."""
    fields: dict[FieldName, SourceForm]
    """Where each canonical field comes from."""
    line_items: Annotated[
        list[LineItems],
        BeforeValidator(_listed, json_schema_input_type=LineItems | list[LineItems]),
    ] = []
    """Where the charges are: one source, or a list whose charges follow each other."""
    shipments: Annotated[
        list[Shipments],
        BeforeValidator(_listed, json_schema_input_type=Shipments | list[Shipments]),
    ] = []
    """Where a consolidated invoice's shipments are. The first source that finds any is used."""
    shape: ShapeRules = ShapeRules()
    """What is profiled, and how changes are judged."""
