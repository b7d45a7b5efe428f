"""Mapped fields that are empty, filled less often than they were, or outside their range."""

from collections.abc import Container, Iterator
from functools import lru_cache, partial

from freightfeed.extract.profile.counts import Fill, RecordProfile
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import BaselineBuilder, Run, section, short_hash
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison, Finding, Reason, Subject
from freightfeed.shape.rates import Rate
from freightfeed.shape.traits import Count, compare_shares, trait_at

LOSSES = (Kind.REMOVED, Kind.EMPTIED, Kind.RENAMED, Kind.FILL_RATE)
_AS_GOOD_AS_GONE = 0.1
"""A field counts as gone while it has less than this share of its usual fill rate."""
_NULLING = ("placeholder", "scientific", "implausible")
_AMOUNTS = [name for name, field in PROFILED.items() if field.kind == "amount"]


@lru_cache(maxsize=4096)
def required_signal(record_type: str | None, field: str) -> str:
    """The signal for "this field is empty". `Baseline.waived` has it if an operator allows that."""
    return short_hash(section("required", record_type), field)


def check(comparison: Comparison) -> Iterator[Finding]:
    types, open_signals = comparison.profile.types, comparison.open_signals
    for field in comparison.mapping.definition.required:
        for name, seen in types.items():
            if (
                ((fill := seen.fills.get(field)) and fill.trailing_empty)
                or required_signal(name, field) in open_signals
                or required_signal(None, field) in open_signals
            ):
                yield from _emptied(comparison, field)
                break
    for name, seen in types.items():
        rates = comparison.baseline.rates.get(own := section("fill", name))
        if rates is None:
            yield from _unread_in_new_type(comparison, name)
        for field, fill in seen.fills.items():
            if fill.out_of_range:
                yield from _out_of_range(comparison, name, field, fill)
            if rates and fill.records and (rate := rates.get(field)):
                is_open = short_hash(own, field) in open_signals
                lacks_some = rate.hits and fill.filled < fill.records
                if is_open or (lacks_some and _stated(seen, field) < fill.records):
                    count = Count(trait_at("fill", name, field), _stated(seen, field), fill.records)
                    yield from _fallen(comparison, count, fill, rate)


def _stated(seen: RecordProfile, field: str) -> int:
    """How many records state the field.

    A placeholder or an implausible value counts as stated, although the record has a null there.
    Such values have traits of their own, and would otherwise be reported twice.
    """
    filled, records = seen.fills[field].filled, seen.fills[field].records
    others = sum(seen.traits.get((t, field), 0) for t in _NULLING) if filled < records else 0
    return min(filled + others, records)


def _fallen(comparison: Comparison, count: Count, fill: Fill, rate: Rate) -> Iterator[Finding]:
    is_unproven = not (count.k or fill.flagged) and rate.may_come_by_file(comparison.enough_files)
    finding = compare_shares(comparison, count, rate, by_file=is_unproven)
    finding.is_unheard_of = finding.taints = not count.k and fill.flagged > 0 and rate.share == 1
    # Small files that lack an optional value may all be for one customer. A field that is read from
    # one kind of charge comes and goes with the freight, even in batches.
    field = count.trait.name
    is_label = field in PROFILED and PROFILED[field].label
    finding.may_be_harmless = not fill.flagged and (is_label or not comparison.is_batch)
    yield finding
    # It is too early to know whether the field comes and goes by whole files, so this only warns.
    if is_unproven and compare_shares(comparison, count, rate).evidence.score > BEYOND_CHANCE:
        yield Finding(finding.subject, finding.reason, may_be_harmless=True)


def _emptied(comparison: Comparison, field: str) -> Iterator[Finding]:
    """The score is the number of records in a row that lack the field. It needs no baseline."""
    fills = _needed_fills(comparison, field)
    for name, fill in fills.items():
        # The records of all types are also counted together, since each alone may be too few.
        for scope, group in ((name, [fill]), (None, list(fills.values()))):
            signal, is_empty = required_signal(scope, field), not any(f.filled for f in group)
            length = (sum if is_empty else min)([f.trailing_empty for f in group])
            if length or signal in comparison.open_signals:
                in_a_row = round(comparison.with_earlier(signal, Run(length)).score)
                detail = f"Required, and null in {in_a_row} record{'s in a row' * (in_a_row != 1)}."
                finding = _empty(comparison, name, field, detail)
                finding.evidence, finding.signal = Run(length), signal
                finding.limit = comparison.rules.emptied.threshold - 1
                finding.is_shown = finding.is_unheard_of = finding.taints = is_empty
                finding.restarts = finding.may_be_harmless = not is_empty
                yield finding


def _unread_in_new_type(comparison: Comparison, name: str) -> Iterator[Finding]:
    """Report empty required fields and amounts in a new record type, as the mapping may not fit."""
    needed, rates = comparison.mapping.definition.required, comparison.baseline.rates
    for field in (*needed, *_AMOUNTS):
        fill = _needed_fills(comparison, field).get(name)
        was_read = any(field in rates[key] for key in rates if key.startswith("fill|"))
        if was_read and fill and not fill.filled and (field in needed or fill.flagged):
            yield _empty(comparison, name, field, "Null in all records of a new type.")


def check_required_alone(comparison: Comparison) -> Iterator[Finding]:
    """The required fields that this file leaves empty, however few records it has."""
    for field in comparison.mapping.definition.required:
        for name, fill in _needed_fills(comparison, field).items():
            if not fill.filled:
                yield _empty(comparison, name, field, "Required, and null in every record.")


def _needed_fills(comparison: Comparison, field: str) -> dict[str, Fill]:
    """The field's fill in each type of record that could have it, unless an operator waived it."""
    fills = ((name, seen.fills.get(field)) for name, seen in comparison.profile.types.items())
    waived = comparison.baseline.waived
    return {n: f for n, f in fills if f and f.records and required_signal(n, field) not in waived}


def _empty(comparison: Comparison, name: str, field: str, detail: str) -> Finding:
    rate = comparison.baseline.rates.get(section("fill", name), {}).get(field)
    reason = partial(Reason, detail, rate.share if rate else None, 0)
    return Finding(Subject(Kind.EMPTIED, name, field), reason, signal=required_signal(name, field))


def _out_of_range(comparison: Comparison, name: str, field: str, fill: Fill) -> Iterator[Finding]:
    waiver, count = short_hash(section("range", name), field), fill.out_of_range
    is_too_many = count > comparison.rules.out_of_range.threshold * fill.records
    if is_too_many and waiver not in comparison.baseline.waived:
        reason = partial(Reason, f"Values outside the field's min and max: {count}.", None, count)
        finding = Finding(Subject(Kind.OUT_OF_RANGE, name, field), reason)
        finding.accept = lambda builder, is_held: builder.waived.update([waiver] * is_held)
        yield finding


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    for name, seen in comparison.profile.types.items():
        own = section("fill", name)
        known, counted = comparison.baseline.rates.get(own, {}), []
        learning = set(comparison.baseline.still_learning(known))
        for field, fill in seen.fills.items():
            is_learned = field in known and field not in learning
            # Learn a field afresh when it appears after being always empty, or accepted as gone.
            was_never_there = is_learned and not known[field].hits
            is_waived = builder.waived and required_signal(name, field) in builder.waived
            if (was_never_there or is_waived) and 2 * fill.filled > fill.records:
                builder.waived.discard(required_signal(name, field))
                builder.forget("rates", own, [field])
                is_learned = False
            if fill.records and not is_learned:
                counted.append((field, _stated(seen, field), fill.records))
        builder.add_rates(own, counted)


def still_gone(change: Change, now: Comparison) -> Iterator[tuple[str, str]]:
    """The fields that a change emptied and today's mapping leaves empty too, with their types."""
    for name, seen in now.profile.types.items():
        is_loss = change.kind in LOSSES and change.record_type in (None, name)
        for field in seen.fills.keys() & change.fields if is_loss else ():
            usual = now.baseline.rates.get(section("fill", name), {}).get(field, Rate()).share
            is_needed = field in now.mapping.definition.required or change.kind == Kind.EMPTIED
            least = max(_AS_GOOD_AS_GONE * usual * seen.fills[field].records, is_needed)
            is_waived = required_signal(name, field) in now.baseline.waived
            if seen.fills[field].filled < least and not is_waived:
                yield name, field


def accept_losses(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    for name, field in still_gone(change, now):
        builder.forget("rates", section("fill", name), [field])
        if now.profile.types[name].fills[field].flagged or field in now.mapping.definition.required:
            builder.waived.add(required_signal(name, field))
