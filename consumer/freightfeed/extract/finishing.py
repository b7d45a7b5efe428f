"""Going through a finished invoice's members: for its amounts, and last for its flags."""

from dataclasses import dataclass, replace
from typing import Any, Self

from freightfeed.extract.groups import RANGES, MemberReader
from freightfeed.record.fields import MONEY, Field, Group
from freightfeed.record.invoice import INVOICE, SHIPMENTS
from freightfeed.record.money import Place
from freightfeed.record.values import DOUBTS, Values, doubt


@dataclass(frozen=True, slots=True)
class Layout:
    """The part of the record that one mapping can fill, so that no time goes into the rest."""

    group: Group
    money_fields: list[Field]
    inner: list["Layout"]

    @classmethod
    def of(cls, group: Group, readers: list[MemberReader]) -> Self:
        mapped = {name for reader in readers for name in reader.if_absent}
        inner: list[Layout] = [
            cls.of(each, [source.reader for own in owners for source in own])
            for name, each in group.groups.items()
            if (owners := [reader.groups[name] for reader in readers if name in reader.groups])
        ]
        money = [f for name, f in group.fields.items() if f.kind in MONEY and name in mapped]
        return cls(group, money, inner)

    @classmethod
    def with_shipments(cls, invoice: MemberReader, shipments: list[MemberReader]) -> Self:
        """Members move between an invoice and its shipments, so each may have the other's."""
        top = cls.of(INVOICE, [invoice, *shipments])
        return replace(top, inner=[*top.inner, cls.of(SHIPMENTS, [invoice, *shipments])])

    def money(self, member: Values) -> list[Place]:
        """The places of all amounts and prices, each charge's amount before its price."""
        places = [(member, field) for field in self.money_fields]
        for layout in self.inner:
            if layout.inner:
                for each in member[layout.group.name]:
                    places += layout.money(each)
            elif fields := layout.money_fields:
                places += [(each, field) for each in member[layout.group.name] for field in fields]
        return places

    def finish(self, member: Values, prefix: str = "") -> list[dict[str, Any]]:
        """Check ranges, drop repeated members, and give every flag under its full name."""
        for name, check in member[RANGES].items():
            if member[name] is not None and (flag := check(member[name])):
                doubt(member, name, flag)
        flags = [flag.on(prefix + name) for name, flag in member[DOUBTS]]
        for layout in self.inner:
            name = layout.group.name
            if layout.group.distinct and len(member[name]) > 1:
                member[name] = _distinct(member[name], layout.group)
            for index, each in enumerate(member[name]):
                if each[DOUBTS] or each[RANGES] or layout.inner:
                    flags += layout.finish(each, f"{prefix}{name}[{index}].")
        return flags


def _distinct(members: list[Values], group: Group) -> list[Values]:
    seen: dict[Any, Values] = {}
    for member in members:
        doubts = tuple((name, flag.code, flag.raw) for name, flag in member[DOUBTS])
        seen.setdefault((doubts, *map(member.get, group.fields)), member)
    return list(seen.values())
