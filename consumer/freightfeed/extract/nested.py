"""Flagging an invoice that is nested in another record, since it is not published itself."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import chain

from lxml import etree

from freightfeed.extract.plan.invoice import reader_for
from freightfeed.extract.plan.slots import UNWALKED, Notes
from freightfeed.extract.slices.stored import StoredRecord
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.long_invoice import STORED
from freightfeed.record.values import Values, is_unreadable
from freightfeed.xpath.nodes import Tree, Wrapper, root_node
from freightfeed.xpath.tags import local_name

_OWN_VALUES = ("invoice_id", "total_amount")
_HINT = (
    "the record holds another invoice, which is not published; if it only refers to that invoice, "
    "map its number under `references`"
)


def flag_nested_invoice(
    mapping: Mapping,
    notes: Notes,
    invoice: Values,
    parts: Iterable[etree._Element],
    stored: StoredRecord | None = None,
) -> None:
    """Flag the invoice if a nested element has a number and a total, and is not a reference.

    `parts` are the record's element, or the slices of a long record that is in `stored`.
    """
    number = None
    # A nested element too long for one slice cannot be read, but is surely not just a reference.
    if stored is None or not list(_nested(mapping, stored.assemble([]).record)):
        cited = _cited(invoice)
        for element in (each for part in parts for each in _nested(mapping, part)):
            inner = _read_alone(mapping, copy(notes), element)
            number = inner["invoice_id"]
            is_whole = all(inner[name] or is_unreadable(inner, name) for name in _OWN_VALUES)
            if is_whole and not (number and number in cited):
                break
        else:
            return
    invoice["flags"].insert(0, Flagged(FlagCode.AMBIGUOUS, number, _HINT).on("record"))


def _nested(mapping: Mapping, record: etree._Element) -> Iterator[etree._Element]:
    """The elements inside a record, or inside a group's rows, that have a record's name."""
    names = {steps[-1] for steps in mapping.record_steps}
    for owner in record if mapping.definition.group_by else [record]:
        yield from (each for each in owner.iterdescendants() if local_name(str(each.tag)) in names)


def _cited(invoice: Values) -> set[str]:
    shipments = invoice["shipments"] or (each.shipment for each in invoice.get(STORED, ()))
    return {each["number"] for own in chain([invoice], shipments) for each in own["references"]}


def _read_alone(mapping: Mapping, notes: Notes, element: etree._Element) -> Values:
    """Read the element without headers, which could otherwise supply its number or total."""
    tree = Tree(mapping.language.naming, notes)
    node = root_node(element, tree)
    tree.record = Wrapper([node], None, ()) if mapping.definition.group_by else node
    invoice = reader_for(mapping).read(tree.record, UNWALKED, set(), None)
    tree.release()
    return invoice
