"""Mapped fields that are filled less often than they were."""

from collections.abc import Iterator

from freightfeed.extract.profile import Fill
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind, percent
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison
from freightfeed.shape.detectors import required
from freightfeed.shape.rates import Rate, expectation

_AS_GOOD_AS_GONE = 0.1
"""A field that is left with this share of its usual fill rate is still gone."""
_LOSSES = (Kind.REMOVED, Kind.EMPTIED, Kind.RENAMED, Kind.FILL_RATE)


def check(comparison: Comparison) -> None:
    for name, seen in comparison.profile.types.items():
        own = topic("fill", name)
        for field, rate in comparison.baseline.rates.get(own, {}).items():
            fill = seen.fills.get(field)
            if not (fill and fill.records):
                continue
            may_have_fallen = fill.filled < fill.records and rate.hits
            if may_have_fallen or (comparison.runs and mark(own, field) in comparison.runs):
                _check(comparison, name, field, fill, rate)


def _check(comparison: Comparison, name: str, field: str, fill: Fill, rate: Rate) -> None:
    k, n, signal = fill.filled, fill.records, mark(topic("fill", name), field)
    least = comparison.rules.fill_rate.threshold
    is_unproven = not (k or fill.flagged) and rate.may_come_by_file(comparison.enough_files)
    expected = expectation(rate, is_unproven)
    step = expected.fall(k, n, least)
    # A flagged gap is never sound, where the learned files had none.
    repeats = not k and fill.flagged > 0 and rate.hits == rate.trials
    run = comparison.weigh(signal, Run(step, k, n), repeats=repeats)
    if step > 0:
        comparison.suspect(signal, of_wrong_values=repeats)
    recent = run.recent if run and step <= BEYOND_CHANCE else k / n
    is_proven = run is not None and expected.share - max(k / n, recent) > least
    is_likely = is_proven or (is_unproven and expectation(rate).fall(k, n, least) > BEYOND_CHANCE)
    if is_likely and not comparison.found(Kind.EMPTIED, name, field):
        # Small files that lack an optional value may be one customer's, and a kind of charge comes
        # and goes with the freight.
        is_label = field in PROFILED and PROFILED[field].label
        holds = is_proven and (fill.flagged or (comparison.is_batch and not is_label))
        what, usual = (Kind.FILL_RATE, name, field), expected.share
        detail = f"Filled in {percent(recent)} of recent records; it was in {percent(usual)}."
        comparison.report(what, detail, usual, recent, signal, action=None if holds else "warn")


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    for name, seen in comparison.profile.types.items():
        own = topic("fill", name)
        known = comparison.baseline.rates.get(own, {})
        for field in [f for f, fill in seen.fills.items() if 2 * fill.filled > fill.records]:
            # A field that was accepted as gone, or was never there, starts afresh when it comes.
            rate = known.get(field)
            was_never_there = rate and not rate.hits and comparison.baseline.has_learned(rate)
            if was_never_there or (
                builder.waived and required.signal(name, field) in builder.waived
            ):
                builder.waived.discard(required.signal(name, field))
                builder.forget("rates", own, [field])
        fills = seen.fills.items()
        builder.add_rates(own, [(field, f.filled, f.records) for field, f in fills if f.records])


def losses(change: Change, now: Comparison) -> Iterator[tuple[str, str, bool]]:
    """Each type of record and field of a change, and whether today's mapping misses it too."""
    for name, seen in now.profile.types.items():
        is_loss = change.kind in _LOSSES and change.record_type in (None, name)
        for field in seen.fills.keys() & change.fields if is_loss else ():
            usual = now.baseline.rates.get(topic("fill", name), {}).get(field, Rate()).share
            is_needed = field in now.mapping.definition.required or change.kind == Kind.EMPTIED
            least = max(_AS_GOOD_AS_GONE * usual * seen.fills[field].records, is_needed)
            is_waived = required.signal(name, field) in now.baseline.waived
            yield name, field, seen.fills[field].filled < least and not is_waived


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    for name, field, is_gone in losses(change, now):
        builder.closed.add(mark(topic("fill", name), field))
        if is_gone or now.found(Kind.FILL_RATE, name, field):
            builder.forget("rates", topic("fill", name), [field])
        is_flagged = now.profile.types[name].fills[field].flagged
        if is_gone and (is_flagged or field in now.mapping.definition.required):
            builder.waived.add(required.signal(name, field))
