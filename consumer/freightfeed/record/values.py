"""An invoice, a charge or any other member while it is being read."""

from typing import Any, Final

from freightfeed.record.fields import Group
from freightfeed.record.flags import FlagCode, Flagged

Values = dict[str, Any]
"""Each field in its stored form, each group as a sequence of Values, and DOUBTS."""

DOUBTS: Final = "_doubts"
"""Key in a member: its flags, as (field, Flagged). The path to the member is added at the end."""


def blank(group: Group) -> Values:
    """A template for an empty member. Copies share its maps and groups, so never modify those."""
    empty: Values = {name: {} for name in group.maps} | dict.fromkeys(group.groups, ())
    return dict.fromkeys(group.fields) | empty | {DOUBTS: ()}


def doubt(values: Values, name: str, flag: Flagged) -> None:
    values[DOUBTS] += ((name, flag),)


def doubts_on(values: Values, name: str) -> list[Flagged]:
    return [flag for field, flag in values[DOUBTS] if field == name]


def clear_doubts(values: Values, name: str) -> None:
    if values[DOUBTS]:
        values[DOUBTS] = tuple(pair for pair in values[DOUBTS] if pair[0] != name)


def withhold(values: Values, name: str, flag: Flagged) -> None:
    """Make a value null, with this flag as the reason."""
    values[name] = None
    doubt(values, name, flag)


def is_unstated(values: Values, name: str) -> bool:
    """Null because it is unmapped, or optional and absent."""
    return values[name] is None and not (values[DOUBTS] and doubts_on(values, name))


def is_unreadable(values: Values, name: str) -> bool:
    """Null although the file has something there."""
    if values[name] is not None or not values[DOUBTS]:
        return False
    return any(flag.code != FlagCode.MISSING for flag in doubts_on(values, name))
