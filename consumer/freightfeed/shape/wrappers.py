"""Baselines whose paths still hold wrappers that profiles now see through, such as X12's loops."""

import re
from functools import lru_cache

from freightfeed.shape.baseline import Baseline
from freightfeed.shape.paths import parent
from freightfeed.shape.rates import Rate

_UNKNOWN = Rate().plus(1, 2)
"""The path is known, and its rate is learned afresh."""


def without_wrappers(baseline: Baseline, names: frozenset[str]) -> Baseline:
    step = _wrapper_step(names)
    changed = {
        topic: _renamed(rates, step)
        for topic, rates in baseline.rates.items()
        if topic.startswith("path|") and any(map(step.search, rates))
    }
    return baseline.model_copy(update={"rates": baseline.rates | changed}) if changed else baseline


@lru_cache(maxsize=64)
def _wrapper_step(names: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"/(?:{'|'.join(map(re.escape, sorted(names)))})(?:\[[^/]*\])?(?=/|$)")


def _renamed(rates: dict[str, Rate], step: re.Pattern[str]) -> dict[str, Rate]:
    """A rate is one among the records that have the parent, so only "always" is sure to last."""

    def is_wrapper(path: str) -> bool:
        return bool(step.fullmatch("/" + path.rpartition("/")[2]))

    def is_always(path: str) -> bool:
        above = parent(path)
        return rates[path].share == 1 and not (is_wrapper(above) and not is_always(above))

    merged: dict[str, list[str]] = {}
    for path in rates:
        if not (
            is_wrapper(path) or (is_wrapper(parent(path)) and "/@" in path[len(parent(path)) :])
        ):
            merged.setdefault(step.sub("", path), []).append(path)
    return {
        new: rates[old[0]] if old == [new] or all(map(is_always, old)) else _UNKNOWN
        for new, old in merged.items()
    }
