"""Which of a carrier's formats a document is in."""

from collections.abc import Collection, Sequence
from functools import cache

from freightfeed.extract.streaming.document import XmlDocument
from freightfeed.extract.streaming.stream import XmlStream
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.registry import built_in_formats, load_mapping
from freightfeed.mapping.resolved import Mapping
from freightfeed.xpath.tags import local_name, namespace_of

NO_FIT = 3
_FURTHER_BYTES = MIB
"""After the first record that any format fits, search this much further for a better fit."""


def fit(mapping: Mapping, names: Sequence[str], namespaces: Collection[str]) -> int:
    """How well a format fits an element, given the names from the root to it. 0 is best.

    Many formats call their record `Invoice`, so the namespace counts.
    """
    if not any(list(names[-len(steps) :]) == steps for steps in mapping.record_steps):
        return NO_FIT
    own = set(mapping.definition.namespaces.values())
    if not (own or {""}).isdisjoint(namespaces):
        return 0
    return 2 if own else 1


def choose_format(document: XmlDocument, formats: Sequence[Mapping], limits: Limits) -> Mapping:
    """The best-fitting format. A tie goes to the earlier one, and no fit to the first."""
    return formats[_best_fit(document, formats, limits)[1] if len(formats) > 1 else 0]


def built_in_format_of(document: XmlDocument, limits: Limits) -> Mapping | None:
    formats = _built_in_formats()
    own, place = _best_fit(document, formats, limits)
    return formats[place] if own == 0 else None


@cache
def _built_in_formats() -> list[Mapping]:
    return [load_mapping(path) for path in built_in_formats().values()]


def _best_fit(document: XmlDocument, formats: Sequence[Mapping], limits: Limits) -> tuple[int, int]:
    """The best `fit` of any of the formats, and the index of the format that has it."""
    best = NO_FIT, 0
    wanted = {steps[-1] for mapping in formats for steps in mapping.record_steps}
    for encoding in dict.fromkeys(mapping.definition.encoding for mapping in formats):
        last = limits.max_file_bytes
        for elements, size in XmlStream(document, encoding, limits).starts(wanted):
            for element in elements:
                names = [local_name(str(e.tag)) for e in (element, *element.iterancestors())][::-1]
                namespaces = [namespace_of(str(element.tag))]
                for place, mapping in enumerate(formats):
                    if (own := fit(mapping, names, namespaces)) < NO_FIT:
                        best, last = min(best, (own, place)), min(last, size + _FURTHER_BYTES)
            if best == (0, 0) or size > last:
                break
    return best
