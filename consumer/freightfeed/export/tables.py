"""Invoices as flat tables. Their columns follow from the record's declaration."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from operator import itemgetter
from typing import Any

from freightfeed.json_form import as_json
from freightfeed.record.fields import Group
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.joining import Joined
from freightfeed.record.json_writer import json_writers
from freightfeed.record.member_flags import flags_by_member
from freightfeed.record.schema import avro_type

Invoice = dict[str, Any]
"""A record. Its dates and decimals are either decoded or in their stored form."""
Row = tuple[Invoice, Invoice, int, str | None]
"""An invoice, the member that the row is about, the member's index, and the text of its flags."""
Columns = list[list[Any]]
"""The values of some rows, in the order of `columns`."""


class Table(StrEnum):
    INVOICES = "invoices"
    CHARGES = "charges"
    SHIPMENTS = "shipments"
    PAYABLES = "payables"


_GROUPS = {Table.INVOICES: INVOICE, Table.CHARGES: LINE_ITEMS, Table.SHIPMENTS: SHIPMENTS}
_INDEXES = {Table.CHARGES: "charge_index", Table.SHIPMENTS: "shipment_index"}
# Invoice columns that are repeated in charge and shipment rows, so that sums need no join.
_OF_THE_INVOICE = (
    "invoice_id",
    "document_key",
    "bill_date",
    "document_type",
    "purpose",
    "currency",
)
_SOURCE = {"uri": "string", "member": "string", "record_index": "long"}
_ARRIVAL = {"sequence": "long", "arrived_at": {"type": "long", "logicalType": "timestamp-micros"}}
_OF_THE_SOURCE = (*_SOURCE, "sequence")
_PRO, _PRO_FLAGS = "pro_number", "pro_number_flags"


def _nested(group: Group) -> list[str]:
    """The group's inner groups and maps that have no table. Each becomes a column of JSON."""
    inner = (name for name, each in group.groups.items() if each not in _GROUPS.values())
    return [*inner, *group.maps]


@cache
def columns(table: Table) -> dict[str, Any]:
    """The table's column names, each with its Avro type."""
    if table is Table.PAYABLES:
        return _document_columns() | _ARRIVAL | {"reversal": "string"}
    group, types = _GROUPS[table], {"record_id": "string", "carrier": "string"}
    if group is not INVOICE:
        types |= {name: avro_type(INVOICE.fields[name]) for name in _OF_THE_INVOICE}
        types[_INDEXES[table]] = "long"
    if group is LINE_ITEMS:
        types[_PRO] = "string"
    types |= {name: avro_type(f) for name, f in group.fields.items() if name not in group.maps}
    types |= dict.fromkeys([*_nested(group), "flags"], "string")
    return types | _SOURCE | {"repeat_of": "string"} | _ARRIVAL


def _document_columns() -> dict[str, Any]:
    from freightfeed.subscriber import Document  # Imports Kafka's client, which is slow.

    known = INVOICE.fields | {"payable_amount": INVOICE.fields["amount_due"]}
    return {
        name: avro_type(known[name]) if name in known else "string" for name in Document._fields
    }


def with_pro_numbers(record: Invoice) -> Invoice:
    """Give each charge its shipment's PRO, and the codes of the flags on that PRO.

    A charge and its shipment are always in the same record, so do this before joining pages.
    """
    shipments, codes = record[SHIPMENTS.name], dict[str, list[str]]()
    for flag in record["flags"]:
        codes.setdefault(flag["field"], []).append(flag["code"])
    for charge in record[LINE_ITEMS.name]:
        index = charge["shipment_index"]
        if index is None or not shipments:  # A lone shipment and its flags are at the top level.
            charge[_PRO] = record[_PRO]
        else:
            charge[_PRO] = shipments[index][_PRO]
            charge[_PRO_FLAGS] = codes.get(f"{SHIPMENTS.name}[{index}].{_PRO}", ())
    return record


def rows(table: Table, invoices: Iterable[Invoice]) -> Iterator[Row]:
    """The rows of invoices that are one record each.

    Each row has its member's flags and its invoice's, so that it explains its own nulls.
    """
    group = _GROUPS[table]
    for invoice in invoices:
        if group is INVOICE:
            yield invoice, invoice, 0, _flag_text(invoice["flags"]) if invoice["flags"] else None
            continue
        if group is LINE_ITEMS:
            with_pro_numbers(invoice)
        members = invoice[group.name]
        if group is SHIPMENTS and not members:  # A lone shipment is at the top level.
            members = [invoice]
        flags = flags_by_member(invoice) if invoice["flags"] else None
        for index, member in enumerate(members):
            own = flags and flags[""] + flags.get(f"{group.name}[{index}]", [])
            yield invoice, member, index, None if own is None else _flag_text(own, member)


def joined_rows(table: Table, invoice: Joined) -> Iterator[Row]:
    """The rows that an invoice in pages would have if it were one record."""
    group, header = _GROUPS[table], invoice.header
    if group is INVOICE:
        yield header, header, 0, _flag_text(invoice.flags())
        return
    for index, (member, flags) in enumerate(invoice.members(group.name)):
        yield header, member, index, _flag_text(header["flags"] + flags, member)


def _flag_text(flags: Iterable[Any], member: Invoice | None = None) -> str | None:
    names = [f"{flag['field']}:{flag['code']}" for flag in flags]
    if member and _PRO_FLAGS in member:
        field = f"{SHIPMENTS.name}[{member['shipment_index']}].{_PRO}"
        names += [f"{field}:{code}" for code in member[_PRO_FLAGS]]
    return "; ".join(names) or None


def as_columns(table: Table, some: list[Row]) -> Columns:
    """Taking a whole column at a time keeps the loops in C."""
    group, found = _GROUPS[table], []
    invoices, members, indexes, flags = map(list, zip(*some, strict=True))
    sources = list(map(itemgetter("source"), invoices))
    for name in columns(table):
        if name == "flags" or name == _INDEXES.get(table):
            found.append(flags if name == "flags" else indexes)
        elif name in group.groups or name in group.maps:
            values = map(itemgetter(name), members)
            found.append([_nested_json(group, name, value) if value else None for value in values])
        else:
            is_own = name in group.fields or name == _PRO
            holders = members if is_own else sources if name in _OF_THE_SOURCE else invoices
            found.append(list(map(itemgetter(name), holders)))
    return found


def _nested_json(group: Group, name: str, value: Any) -> str:
    if name in group.maps:
        return as_json(value)
    return f"[{', '.join(map(json_writers()[group.groups[name].member], value))}]"
