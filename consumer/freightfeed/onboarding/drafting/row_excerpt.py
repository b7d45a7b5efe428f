"""Telling whether the samples' records are only rows of invoices, and keeping some whole invoices.

An ordinary excerpt skips records, so it would lose some of an invoice's rows. The samples are
therefore read twice more: to count each invoice's rows, and to keep all the rows of a few invoices.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lxml import etree

from freightfeed.limits import Limits
from freightfeed.onboarding.drafting.columns import columns_of
from freightfeed.onboarding.drafting.excerpt import Excerpt, SampleNode, read_records
from freightfeed.onboarding.drafting.field_choice import choose_all
from freightfeed.onboarding.drafting.field_patterns import INVOICE_PATTERNS, SHIPMENT_PATTERNS
from freightfeed.onboarding.drafting.record_element import RecordElement

_MAX_NUMBERS = 200_000
_MAX_NODES = 60_000
_MAX_INVOICES = 200

_Key = tuple[Path, str]
"""A sample and an invoice number. Rows of different files are never one invoice."""


@dataclass(frozen=True, slots=True)
class RowExcerpt:
    key: str
    """The path from a row to its invoice number."""
    invoices: list[list[SampleNode]]
    is_whole: bool
    """False if an invoice is too long for all of its rows to be kept."""


def take_rows(
    samples: list[Path], element: RecordElement, excerpt: Excerpt, limits: Limits
) -> RowExcerpt | None:
    """Returns None unless several records of one sample are parts of the same invoice."""
    records = excerpt.records
    patterns = {"invoice_id": INVOICE_PATTERNS["invoice_id"]}
    number = choose_all(patterns, columns_of(records), len(records))["invoice_id"].column
    if number is None or len(element.names) > 1 or "[" in number.path:
        return None
    in_any_namespace = re.sub(r"(?<![^/])[^@/][^/]*", r"*[local-name()='\g<0>']", number.path)
    number_of = etree.XPath(f"normalize-space({in_any_namespace})", smart_strings=False)
    sizes: Counter[_Key] = Counter()

    def count(sample: Path, row: etree._Element, copy: Callable[[], SampleNode]) -> None:
        key = sample, str(number_of(row))
        if key[1] and (key in sizes or len(sizes) < _MAX_NUMBERS):
            sizes[key] += 1

    def keep(sample: Path, row: etree._Element, copy: Callable[[], SampleNode]) -> None:
        key = sample, str(number_of(row))
        if key in kept and len(kept[key]) < room[key]:
            kept[key].append(copy())

    for sample in samples:
        read_records(sample, element.names, limits, partial(count, sample))
    if max(sizes.values(), default=0) < 2:
        return None
    room = _share_out(sizes, _MAX_NODES // (1 + sum(1 for _ in records[0].walk())))
    kept: dict[_Key, list[SampleNode]] = {key: [] for key in room}
    for sample in samples:
        read_records(sample, element.names, limits, partial(keep, sample))
    invoices = list(kept.values())
    # A number also repeats when an invoice is followed by its copy or its cancellation. So rows
    # must pass two of three tests: not named like an invoice, flat, and with several packages.
    is_flat = not any(node.children for node in invoices[0][0].children if node.step != "..")
    if (not element.is_named) + is_flat + any(map(_has_several_packages, invoices)) < 2:
        return None
    return RowExcerpt(number.path, invoices, all(room[key] == sizes[key] for key in room))


def _share_out(sizes: Counter[_Key], rows: int) -> dict[_Key, int]:
    """How many rows to keep of each invoice. The shortest that have several rows come first."""
    room: dict[_Key, int] = {}
    for key in sorted(sizes, key=lambda key: (sizes[key] == 1, sizes[key]))[:_MAX_INVOICES]:
        if sizes[key] <= rows or not room:
            room[key] = min(sizes[key], max(rows, 2))
            rows -= room[key]
    return room


def _has_several_packages(rows: list[SampleNode]) -> bool:
    is_pro = SHIPMENT_PATTERNS["pro_number"].is_certain
    return any(is_pro(c.path) and len(c.values) > 1 for c in columns_of(rows))
