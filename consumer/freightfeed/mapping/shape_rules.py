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
    """The evidence needed, as a natural logarithm of odds: 14 is a million to one."""


class Emptied(_Holds):
    """A required field is null in every record."""

    threshold: int = Field(default=3, ge=1)
    """Empty records in a row, counting earlier files."""


class Renamed(_Holds):
    """A mapped field that was always filled vanishes, and a new path appears beside it."""

    threshold: float = Field(default=0.9, gt=0, le=1)
    """The fill rate that counts as always."""


class FillRate(_Holds):
    """A mapped field's fill rate falls, beyond chance."""

    threshold: float = Field(default=0.2, gt=0, lt=1)
    """The fall that matters: 0.2 is 20 points."""


class LostValues(_Holds):
    """More values than usual are implausible, placeholders, zero, or shared by several invoices."""


class NewForm(_Warns):
    """More values than usual are negative, or have a certain length or kind of characters."""


class Unread(_Holds):
    """The mapping does not read a member that holds data, or elements that look like records."""


class Unbalanced(_Holds):
    """More invoices than usual have charges that do not add up to their total."""


class NotationChange(_Holds):
    """Numbers have another number of decimals, and their size has moved to match.

    It has the thresholds of `magnitude`, and its action unless one is set here.
    """


class DateOrder(_Holds):
    """Dates lie far from the file's arrival, and near it with day and month exchanged."""


class Magnitude(_Holds):
    """A batch's amounts or weights jump by a unit's factor. In smaller files this only warns."""

    threshold: float = Field(default=10, gt=1)
    """The least factor for amounts, up or down."""
    weight_threshold: float = Field(default=2.2, gt=1)
    """The least factor for weights, up or down."""


class OutOfRange(_Warns):
    """Values lie outside a source's `min` and `max`."""

    threshold: float = Field(default=0, ge=0, lt=1)
    """Such values per record that pass unreported."""


class Added(_Warns):
    """A path or a record type is new."""

    threshold: float = Field(default=0, ge=0, lt=1)
    """The share of a file's records that may have it unreported."""


class PathRate(_Warns):
    """The share of records that have a path moves, beyond chance."""

    threshold: float = Field(default=0.2, gt=0, lt=1)
    """The move that matters: 0.2 is 20 points."""


class Namespace(_Warns):
    """A namespace is new."""


class NewCode(_Warns):
    """A code list gains a value."""

    threshold: int = Field(default=1, ge=1)
    """The occurrences in one file that it takes."""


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
    """What a profile records, and how its changes are judged."""

    ignore: list[str] = []
    """Paths that are never reported, with all below them. `*` is a wildcard."""
    ignore_members: list[str] = []
    """Members of an archive that never hold a file as `unread`, by name. `*` is a wildcard."""
    watch: list[str] = []
    """Paths whose distinct values are recorded as a code list. `*` is a wildcard."""
    qualifiers: dict[str, str] = {}
    """Element name (or `*`) to the `@attribute` or child whose value becomes part of its path."""
    record_type: str | None = None
    """XPath whose value names the record's type. Default: the record element's name."""
    changes: ChangeRules = ChangeRules()
    """The threshold and the action for each kind of change."""
