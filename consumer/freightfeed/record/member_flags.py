"""Flags on charges and shipments. Their field names include an index, which varies by page."""

import re

from freightfeed.record.fields import Group
from freightfeed.record.invoice import LINE_ITEMS, SHIPMENTS
from freightfeed.record.values import DOUBTS, Values

_INDEX = re.compile(r"\[\d+\]")
_STARTS = (f"{LINE_ITEMS.name}[", f"{SHIPMENTS.name}[")


def member_of(flag: Values) -> str:
    """The flag's charge or shipment, such as `shipments[3]`. It is empty for the invoice's own."""
    field: str = flag["field"]
    return field[: field.index("]") + 1] if field.startswith(_STARTS) else ""


def flags_by_member(invoice: Values) -> dict[str, list[Values]]:
    """The record's flags, grouped by `member_of`."""
    by_member: dict[str, list[Values]] = {"": []}
    for flag in invoice["flags"]:
        by_member.setdefault(member_of(flag), []).append(flag)
    return by_member


def flags_from_doubts(
    member: Values, group: Group, index: int = 0, above: str = ""
) -> list[Values]:
    """A finished member's flags, with those of the members inside it."""
    start = f"{above}{group.name}[{index}]."
    flags = [flag.on(start + name) for name, flag in member[DOUBTS]]
    for name, inner in group.groups.items():
        for position, each in enumerate(member[name]):
            flags += flags_from_doubts(each, inner, position, start)
    return flags


def with_index(flags: list[Values], index: int) -> list[Values]:
    """One member's flags, named as they are when the member has this index."""
    renamed = []
    for flag in flags:
        group, _, rest = flag["field"].partition("[")
        renamed.append(flag | {"field": f"{group}[{index}]{rest.partition(']')[2]}"})
    return renamed


def without_indexes(field: str) -> str:
    """For example, `line_items[3].amount` becomes `line_items.amount`."""
    return _INDEX.sub("", field)
