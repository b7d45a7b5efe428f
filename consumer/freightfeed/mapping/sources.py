"""How a mapping says where one value comes from. The descriptions become editors' help."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from freightfeed.mapping.base_model import Model


def listed(value: Any) -> Any:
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


XPath = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Codes = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])]
DateFormat = Annotated[str, AfterValidator(_whole_date)]


class CodeCondition(Model):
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


class Conventions(Model):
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
    """The unit of a weight whose file states none. On a source, also of any other measure."""
    currency_at: Codes | None = None
    """Paths from an amount to its own currency; [] for none. Default: one named like a currency."""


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
    multiply: "list[SourceForm] | None" = None
    """Numbers multiplied exactly. Absent unless every part that is not optional is there."""
    separator: str = ""
    """What stands between the parts of `join`, or the matches of `pick: join`."""
    when: XPath | None = None
    """Use this source only where this XPath is true."""
    optional: bool = False
    """An absent value is not flagged."""
    default: str | None = None
    """The constant to use when the value is absent. An unreadable value is still flagged."""
    pick: Literal["first", "last", "sum", "join"] | None = None
    """What to do with several matches. Without it, different ones are `ambiguous`."""
    implied_decimals: int | None = Field(default=None, ge=0, le=9)
    """Digits that follow an unwritten decimal mark: with 2, 1700 is 17.00."""
    unit: "SourceForm | None" = None
    """The measure's unit. Without it, that is `default_unit`, or the one in the field's name."""
    lookup: str | None = None
    """The table under `lookups` that translates the text."""
    negate_when: XPath | CodeCondition | None = None
    """Change the number's sign where this holds."""
    min: Decimal | None = None
    """A smaller number is kept, and flagged `out_of_range`."""
    max: Decimal | None = None
    """A larger number is kept, and flagged `out_of_range`."""
    check_plausibility: bool | None = None
    """Set it to false to keep values that cannot normally be right, such as a postal code 00000."""
    flag: Literal["ambiguous", "unknown_code"] | None = None
    """If `path` finds any text, the value is null and has this flag, with the text as `raw`."""
    hint: str | None = None
    """The hint of that flag, which tells a person why the value was not read."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        given = (self.path, self.value, self.join, self.add, self.multiply)
        origins = [origin for origin in given if origin is not None]
        if len(origins) != 1:
            raise ValueError("a source needs exactly one of path, value, join, add and multiply")
        if origins[0] == []:
            raise ValueError("a list of sources cannot be empty")
        if self.multiply and (self.pick or self.lookup or self.implied_decimals is not None):
            raise ValueError("put pick, lookup or implied_decimals on the factor that needs it")
        if (self.flag is None) != (self.hint is None):
            raise ValueError("flag and hint go together")
        if self.flag and not isinstance(self.path, str):
            raise ValueError("a flag needs one path, whose text it quotes")
        return self


def _as_source(value: Any) -> Any:
    return {"path": value} if isinstance(value, str | list) else value


SourceForm = Annotated[
    Source, BeforeValidator(_as_source, json_schema_input_type=str | list[Any] | Source)
]
