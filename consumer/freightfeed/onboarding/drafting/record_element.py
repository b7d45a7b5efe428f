"""Finding the element that holds one invoice, from the paths of the samples and their counts.

Each element is ranked by how many of an invoice's number, date and total occur once below it, and
by whether it is named like an invoice. If no element stands out, the tree's structure decides.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from freightfeed.inputs.table_columns import ROW_TAG, TABLE_TAG
from freightfeed.onboarding.drafting.excerpt import is_nested
from freightfeed.onboarding.drafting.field_patterns import INVOICE_PATTERNS, SHIPMENT_PATTERNS
from freightfeed.onboarding.drafting.vocabulary import normalise

_ROW_PATH = f"/{TABLE_TAG}/{ROW_TAG}"
_KEY_FIELDS = ("invoice_id", "bill_date", "total_amount")
_RECORD_NAME = re.compile(r"(.* )?(invoice|credit( note| memo)?)( record)?")
_PATTERNS = INVOICE_PATTERNS | SHIPMENT_PATTERNS
_MAX_DEPTH = 6


@dataclass(frozen=True, slots=True)
class RecordElement:
    names: list[str]
    """The mapping's `record`."""
    sure: bool
    """Whether it is named like an invoice, and holds a number, a date or a total."""
    count: int
    rivals: dict[str, int] = field(default_factory=dict)
    """Other elements that could each be one invoice, with their counts."""
    is_table: bool = False

    @property
    def is_named(self) -> bool:
        """Whether it is called something like an invoice."""
        return _is_named(self.names[0])


def find_record_elements(counts: Counter[str]) -> list[RecordElement]:
    """The likeliest element, followed by the elements around it that occur just as often."""
    if _ROW_PATH in counts and all(is_nested(path, _ROW_PATH) for path in counts):
        return [RecordElement([ROW_TAG], False, counts[_ROW_PATH], is_table=True)]
    below: dict[str, list[str]] = {}
    for path in counts:
        steps = path.split("/")
        for cut in range(2, min(len(steps), _MAX_DEPTH + 2)):
            below.setdefault("/".join(steps[:cut]), []).append("/".join(steps[cut:]))
    if not below:
        [(root, count)] = counts.most_common(1)
        return [RecordElement([root[1:]], False, count)]

    def rank(path: str) -> tuple[int, bool, int, int]:
        once = [inner for inner in below[path] if counts[f"{path}/{inner}"] <= counts[path]]
        fields = {name for name, pattern in _PATTERNS.items() if any(map(pattern.is_certain, once))}
        return len(fields.intersection(_KEY_FIELDS)), _is_named(path), len(fields), path.count("/")

    ranks = {path: rank(path) for path in below}
    # An element that most files lack is an optional part, such as a reference to another invoice.
    usual = (path for path in below if 2 * counts[path] >= counts[_root(path)])
    best = max(usual, key=lambda path: (ranks[path][0] + ranks[path][1], ranks[path][1:]))
    if ranks[best][0] < 2 and not _is_named(best):
        best = _by_structure(counts, below)
    chosen = [best] + [
        path
        for path in below
        if _is_named(path) and ranks[path][0] >= 2 and not is_nested(path, best)
    ]
    chosen = [p for p in chosen if p == best or not any(p.startswith(f"{o}/") for o in chosen)]
    # Other samples may have the same element under another root, as when they are signed.
    leaf = best[best.rindex("/") :]
    chosen += [p for p in below if p.endswith(leaf) and _root(p) not in map(_root, chosen)]
    names = [_shortest_name(path, chosen, counts) for path in chosen]
    sure = _is_named(best) and ranks[best][0] > 0
    count = sum(counts[path] for path in chosen)

    def is_rival(path: str) -> bool:
        """An element that occurs once around or within each record would change nothing."""
        if any(is_nested(path, own) and counts[path] == counts[own] for own in chosen):
            return False
        is_named = _is_named(path) and ranks[path][0] + ranks[path][2] > 0
        return is_named or ranks[path][0] >= min(max(ranks[best][0], 1), 2)

    rivals = [path for path in below if is_rival(path)]
    outermost = (p for p in rivals if not any(_wraps(other, p, counts) for other in rivals))
    named = {_shortest_name(path, [path], counts): counts[path] for path in outermost}
    element = RecordElement(list(dict.fromkeys(names)), sure, count, named)
    around = [path for path in reversed(below) if _wraps(path, best, counts) and not chosen[1:]]
    wider = ([_shortest_name(path, [path], counts)] for path in around)
    return [element, *(replace(element, names=names, sure=False) for names in wider)]


def _root(path: str) -> str:
    return "/" + path.split("/")[1]


def _wraps(outer: str, inner: str, counts: Counter[str]) -> bool:
    return inner.startswith(f"{outer}/") and counts[outer] == counts[inner]


def _is_named(path: str) -> bool:
    return _RECORD_NAME.fullmatch(normalise(path.rpartition("/")[2])) is not None


def _by_structure(counts: Counter[str], below: dict[str, list[str]]) -> str:
    """Go down while one element holds most of the paths, and stop at the first that repeats."""
    place = min(below, key=lambda path: (path.count("/"), -counts[path], -len(below[path])))
    while counts[place] <= counts[_root(place)]:
        children = [path for path in below if path.rpartition("/")[0] == place]
        largest = max(children, key=lambda path: len(below[path]), default=None)
        if largest is None or len(below[largest]) < 0.6 * len(below[place]):
            break
        place = largest
    return place


def _shortest_name(path: str, chosen: list[str], counts: Counter[str]) -> str:
    """The shortest end of the path that matches no other element, such as `Batch/Invoice`."""
    others = [o for o in counts if not any(f"{o}/".startswith(f"{c}/") for c in chosen)]
    steps = path.split("/")
    for start in range(len(steps) - 1, 0, -1):
        name = "/".join(steps[start:])
        if not any(other.endswith(f"/{name}") for other in others):
            return name
    return path
