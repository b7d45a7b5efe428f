"""The `shape` section of a mapping."""

from typing import Literal

from pydantic import Field

from freightfeed.mapping.base_model import Model

Action = Literal["hold", "warn", "ignore"]


class _Holds(Model):
    action: Action = "hold"
    """Hold the file, warn once and publish it, or ignore the change."""


class _Warns(Model):
    action: Action = "warn"
    """Hold the file, warn once and publish it, or ignore the change."""


class Removed(_Holds):
    """A path is gone, and chance cannot explain it."""

    threshold: float = Field(default=14, gt=0)
    """How unlikely the loss must be, as a natural logarithm of odds. 14 is a million to one."""


class Emptied(_Holds):
    """A required field is null in every record."""

    threshold: int = Field(default=3, ge=1)
    """How many records in a row must lack the field. Records of earlier files count too."""


class Renamed(_Holds):
    """A mapped field that was always filled vanishes, and a new path appears beside it."""

    threshold: float = Field(default=0.9, gt=0, le=1)
    """A field counts as always filled if at least this share of the records had it."""


class FillRate(_Holds):
    """Fewer records have a mapped field than usual, and chance cannot explain it."""

    threshold: float = Field(default=0.2, gt=0, lt=1)
    """The smallest fall that is reported. 0.2 is 20 percentage points, as from 90% to 70%."""


class LostValues(_Holds):
    """More values than usual are implausible, placeholders, zero, or shared by several invoices."""


class NewForm(_Warns):
    """More values than usual are negative, or have a certain length or kind of characters."""


class Unread(_Holds):
    """The mapping does not read a member that holds data, or elements that look like records."""


class Unbalanced(_Holds):
    """More invoices than usual have charges that do not add up to their total."""


class NotationChange(_Holds):
    """Numbers have more or fewer decimals and their size has changed to match, as with cents.

    It uses the thresholds of `magnitude`, and also that rule's action unless you set one here.
    """


class DateOrder(_Holds):
    """Dates are far from the file's arrival, but would be near it with day and month swapped."""


class Magnitude(_Holds):
    """Amounts or weights jump as if their unit had changed. With under ten invoices, it warns."""

    threshold: float = Field(default=10, gt=1)
    """The least factor for amounts, up or down."""
    weight_threshold: float = Field(default=2.2, gt=1)
    """The least factor for weights, up or down."""


class OutOfRange(_Warns):
    """Values lie outside a source's `min` and `max`."""

    threshold: float = Field(default=0, ge=0, lt=1)
    """How many such values there may be per record before they are reported."""


class Added(_Warns):
    """A path or a record type is new."""

    threshold: float = Field(default=0, ge=0, lt=1)
    """The share of a file's records that may have the new path before it is reported."""


class PathRate(_Warns):
    """The share of records that have a path has changed, and chance cannot explain it."""

    threshold: float = Field(default=0.2, gt=0, lt=1)
    """The smallest change that is reported. 0.2 is 20 percentage points, as from 30% to 50%."""


class Namespace(_Warns):
    """A namespace is new."""


class NewCode(_Warns):
    """A code list gains a value."""

    threshold: int = Field(default=1, ge=1)
    """How often the new value must occur in one file before it is reported."""


class ChangeRules(Model):
    """The threshold and the action for each kind of change."""

    removed: Removed = Removed()
    emptied: Emptied = Emptied()
    renamed: Renamed = Renamed()
    fill_rate: FillRate = FillRate()
    unread: Unread = Unread()
    lost_values: LostValues = LostValues()
    balance: Unbalanced = Unbalanced()
    notation: NotationChange = NotationChange()
    date_order: DateOrder = DateOrder()
    magnitude: Magnitude = Magnitude()
    out_of_range: OutOfRange = OutOfRange()
    new_form: NewForm = NewForm()
    added: Added = Added()
    path_rate: PathRate = PathRate()
    namespace: Namespace = Namespace()
    new_code: NewCode = NewCode()

    def action(self, kind: str) -> Action:
        follows_magnitude = kind == "notation" and kind not in self.model_fields_set
        action: Action = getattr(self, "magnitude" if follows_magnitude else kind).action
        return action


class ShapeRules(Model):
    """Which changes in the carrier's files are reported, and which of them hold a file."""

    ignore: list[str] = []
    """Paths that are never reported, with all below them. `*` is a wildcard."""
    ignore_members: list[str] = []
    """Names of files in an archive that may go unread without holding it. `*` is a wildcard."""
    watch: list[str] = []
    """Paths whose distinct values are recorded as a code list. `*` is a wildcard."""
    qualifiers: dict[str, str] = {}
    """For each element name, or `*`, the `@attribute` or child whose value is added to its path.

    For example, `segment: "@Id"` gives paths such as `segment[@Id=B3]`.
    """
    record_type: str | None = None
    """XPath whose value names the record's type. Default: the record element's name."""
    changes: ChangeRules = ChangeRules()
    """The threshold and the action for each kind of change."""
