"""Which baseline a format is judged by.

A carrier with one format has its baseline under its id. With `formats`, each has its own, under
`ID/FORMAT`. If a carrier's mapping changes from one format to several, its existing baseline stays
under its id, and is used for the format whose records it knows. If the mapping goes back to a
single `extends`, the carrier goes on with the baseline under `ID/FORMAT` for that format.
"""

from typing import Protocol

from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.old_baselines import up_to_date
from freightfeed.extract.streaming.format_choice import NO_FIT, fit
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline, section
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.paths import RECORDS


class Baselines(Protocol):
    """The stored baselines, by name."""

    def has_baseline(self, name: str) -> bool: ...
    def baseline(self, name: str) -> Baseline: ...


def baseline_name(
    carrier: str, mapping: Mapping, format_name: str | None, ledger: Baselines
) -> str:
    own = f"{carrier}/{format_name or mapping.definition.extends}"
    if ledger.has_baseline(own):
        return own
    if format_name is None:
        return carrier
    return carrier if _learned_from(ledger.baseline(carrier), mapping) == format_name else own


def baseline_for(name: str, file: FileToJudge, ledger: Ledger) -> Baseline:
    return up_to_date(ledger.baseline(name), file.mapping)


def _learned_from(baseline: Baseline, mapping: Mapping) -> str | None:
    counts = baseline.counts.get(section("namespace"), {}).get("")
    namespaces = counts.values if counts else [""]
    fits = [
        (fit(each, [step.partition("[")[0] for step in path.split("/")], namespaces), place)
        for place, each in enumerate(mapping.formats)
        for path in baseline.rates.get(RECORDS, {})
    ]
    best, place = min(fits, default=(NO_FIT, 0))
    return mapping.formats[place].format if best < NO_FIT else None


def combined_version(versions: list[int]) -> int:
    """One number for all of a carrier's baselines, which rises with any of them."""
    return 1 + sum(version - 1 for version in versions)
