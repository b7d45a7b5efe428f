"""Which of a mapping's paths its fixtures exercise.

Each path is tried in a mapping of its own, so it means just what it means to the extractor.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from freightfeed.extract.fields import Values
from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.canonical import SHIPMENT_FIELDS
from freightfeed.mapping.model import LineItems, Source
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.mapping.shape_rules import ShapeRules

_TESTS = {"when", "unless", "skip_when", "negate_when", "ambiguous_when"}
_TESTS |= {"each", "starts_at", "ends_before"}


class _Exercised(Exception):
    """Ends a pass at the first record that settles it."""


def unexercised(mapping: Mapping, fixtures: list[Path], limits: Limits) -> list[MappedPath]:
    """The paths in the carrier's own file that find no value, or never hold, in any fixture.

    Inherited paths are left to the tests of the mapping or format that has them.
    """
    own = (path for path in mapping.paths if _is_own(path, mapping))
    trials = ((path, _trial(mapping, path)) for path in own)
    idle = [path for path, trial in trials if not any(_finds(trial, f, limits) for f in fixtures)]
    return sorted(idle, key=lambda path: path.line)


def _is_own(path: MappedPath, mapping: Mapping) -> bool:
    return Path(path.file).with_suffix("") == Path("carriers", mapping.name)


def _trial(mapping: Mapping, path: MappedPath) -> Mapping:
    """A mapping that fills `pro_number`, or a line's `description`, where the path has effect."""
    is_test = path.key.rpartition(".")[2] in _TESTS
    source = (
        Source(value="1", when=path.xpath) if is_test else Source(path=path.xpath, pick="first")
    )
    changes: dict[str, Any] = {"fields": {}, "line_items": [], "shipments": []}
    changes |= {"negate_when": None, "shape": ShapeRules()}
    if path.key == "skip_when":
        changes["skip_when"] = None
    if path.scope is None:
        changes["fields"] = {"pro_number": source}
    elif path.field.startswith("line_items."):
        lines = LineItems(each=path.scope, amount=Source(value="0"), description=source)
        changes["line_items"] = [lines]
    else:
        only = dict.fromkeys(SHIPMENT_FIELDS) | {"pro_number": source}
        changes["shipments"] = [
            group.model_copy(update=only)
            for group in mapping.definition.shipments
            if path.scope in (group.each, group.starts_at)
        ]
    return replace(mapping, definition=mapping.definition.model_copy(update=changes), xsd=None)


def _finds(trial: Mapping, fixture: Path, limits: Limits) -> bool:
    def look(invoices: list[Values]) -> None:
        for invoice in invoices:
            parts = (invoice, *invoice["shipments"], *invoice["line_items"])
            if any(part.get("pro_number") or part.get("description") for part in parts):
                raise _Exercised

    try:
        with fixture.open("rb") as stored:
            read_file(stored, trial, limits, look)
    except _Exercised:
        return True
    return False
