"""Traversing an invoice's members after reading, to find its amounts and collect its flags."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Self

from freightfeed.extract.plan.groups import RANGES, MemberReader
from freightfeed.record.fields import MONEY, Field, Group
from freightfeed.record.invoice import INVOICE, SHIPMENTS
from freightfeed.record.money import Place
from freightfeed.record.values import DOUBTS, Values, doubt


@dataclass(frozen=True, slots=True)
class MappedGroup:
    """The fields and groups that one mapping can fill. Skipping all the others saves time."""

    group: Group
    money_fields: list[Field]
    inner: list["MappedGroup"]

    @classmethod
    def of(cls, group: Group, readers: list[MemberReader]) -> Self:
        mapped = {name for reader in readers for name in reader.if_absent}
        inner: list[MappedGroup] = [
            cls.of(each, [source.reader for own in owners for source in own])
            for name, each in group.groups.items()
            if (owners := [reader.groups[name] for reader in readers if name in reader.groups])
        ]
        money = [f for name, f in group.fields.items() if f.kind in MONEY and name in mapped]
        return cls(group, money, inner)

    @classmethod
    def with_shipments(cls, invoice: MemberReader, shipments: list[MemberReader]) -> Self:
        """Members move between an invoice and its shipments, so both levels get all groups."""
        top = cls.of(INVOICE, [invoice, *shipments])
        return replace(top, inner=[*top.inner, cls.of(SHIPMENTS, [invoice, *shipments])])

    def money(self, member: Values) -> list[Place]:
        """The places of all amounts and prices, each charge's amount before its price."""
        places = [(member, field) for field in self.money_fields]
        for inner in self.inner:
            if inner.inner:
                for each in member[inner.group.name]:
                    places += inner.money(each)
            elif fields := inner.money_fields:
                places += [(each, field) for each in member[inner.group.name] for field in fields]
        return places

    def finish(self, member: Values, prefix: str = "") -> list[dict[str, Any]]:
        """Check ranges, drop repeated members, and give every flag under its full name."""
        for name, check in member[RANGES].items():
            if member[name] is not None and (flag := check(member[name])):
                doubt(member, name, flag)
        flags = [flag.on(prefix + name) for name, flag in member[DOUBTS]] if member[DOUBTS] else []
        for inner in self.inner:
            name = inner.group.name
            members = member[name]
            if len(members) > 1 and inner.group.distinct:
                members = member[name] = inner._distinct(members)
            for index, each in enumerate(members):
                if each[DOUBTS] or each[RANGES] or (inner.inner and inner._has_members(each)):
                    flags += inner.finish(each, f"{prefix}{name}[{index}].")
        return flags

    def _has_members(self, member: Values) -> bool:
        for inner in self.inner:  # noqa: SIM110 (a generator would cost more than the rest)
            if member[inner.group.name]:
                return True
        return False

    def _distinct(self, members: list[Values]) -> list[Values]:
        seen: dict[Any, Values] = {}
        fields = itemgetter(*self.group.fields)
        for member in members:
            doubts = member[DOUBTS] and tuple((n, f.code, f.raw) for n, f in member[DOUBTS])
            seen.setdefault((doubts, fields(member)), member)
        return list(seen.values())
