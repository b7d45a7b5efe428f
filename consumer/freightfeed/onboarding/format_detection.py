"""Telling whether samples are in a built-in format, by reading them as each one."""

from collections.abc import Mapping as Table
from pathlib import Path

from freightfeed.errors import Refusal
from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import built_in_formats, load_mapping
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.flags import FlagCode
from freightfeed.record.values import Values

_RECORDS_TRIED = 100


class _Enough(Exception):
    """Ends a pass once enough records are read."""


def detect_formats(samples: Table[Path, Table[str, int]], limits: Limits) -> dict[Path, str | None]:
    """Each sample's format, or None if it is in no built-in one. `samples` has each one's paths.

    A sample has no entry if a format skips all of its records, as CFDI skips a payment receipt.
    """
    formats = [load_mapping(path) for path in built_in_formats().values()]
    found: dict[Path, str | None] = {}
    for sample, paths in samples.items():
        names = {path.rpartition("/")[2] for path in paths}
        tried = {
            form: _first_records(sample, form, limits)
            for form in formats
            if any(steps[-1] in names for steps in form.record_steps)
        }
        scores = {form.name: _score(form, records) for form, records in tried.items() if records}
        if any(scores.values()):
            found[sample] = max(scores, key=scores.__getitem__)
        elif [] not in tried.values():
            found[sample] = None
    return found


def _first_records(sample: Path, form: Mapping, limits: Limits) -> list[Values] | None:
    records: list[Values] = []

    def keep(invoices: list[Values]) -> None:
        records.extend(invoices)
        if len(records) >= _RECORDS_TRIED:
            raise _Enough

    try:
        with sample.open("rb") as stored:
            read_file(stored, form, limits, keep)
    except _Enough:
        pass
    except Refusal:
        return None
    return records


def _score(form: Mapping, records: list[Values]) -> int:
    """How many of its required fields the format reads from the record that it reads best.

    Being in the format's namespace counts as one more field. Half of the fields or fewer score 0.
    """
    definition = form.definition
    best = 0
    for record in records:
        flags = ((flag["field"], flag["code"]) for flag in record["flags"])
        if ("record", FlagCode.NAMESPACE_MISS) not in flags:
            read = sum(record[name] is not None for name in definition.required)
            best = max(best, read + bool(definition.namespaces))
    return best if 2 * best > len(definition.required) else 0
