"""Adding a published file to a baseline."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from freightfeed.extract.profile import MAX_CODE_VALUES, Profile, RecordProfile
from freightfeed.shape.baseline import Baseline, TypeBaseline, is_enough, signal, waiver
from freightfeed.shape.magnitudes import size_signal
from freightfeed.shape.paths import parent
from freightfeed.shape.rates import Rate
from freightfeed.shape.room import Room
from freightfeed.shape.scopes import Scope
from freightfeed.shape.sizes import Sample, Size

MAX_KNOWN_CODES = 2 * MAX_CODE_VALUES
Ignored = Callable[[str], bool]
Codes = dict[str, dict[str, int]]


def learn(
    profile: Profile, scopes: list[Scope], baseline: Baseline, ignored: Ignored, now: datetime
) -> Baseline:
    """Learn all of a file, and stop learning once there is enough."""
    room = Room(baseline)
    envelope, elements, *type_scopes = scopes
    types = dict(baseline.types)
    for scope, (name, seen) in zip(type_scopes, profile.types.items(), strict=True):
        if name in types or room.for_type(name, len(types)):
            types[name] = learn_type(scope, seen, types.get(name, TypeBaseline()), ignored, room)
    before = baseline.records, baseline.files
    files, records = baseline.files + 1, baseline.records + profile.records
    return baseline.model_copy(
        update={
            "learning": not is_enough(files, records),
            "started_at": baseline.started_at or now,
            "files": files,
            "records": records,
            "types": types,
            "record_paths": _learn_paths(elements, *before, ignored, room),
            "envelope": _learn_paths(envelope, *before, ignored, room),
            "envelope_codes": learn_codes(baseline.envelope_codes, profile.envelope_codes, room),
            "namespaces": learn_namespaces(baseline.namespaces, profile.namespaces, room),
        }
    )


def settle(profile: Profile, scopes: list[Scope], baseline: Baseline, ignored: Ignored) -> Baseline:
    """Learn only what an accept started afresh, and fields that were mapped since.

    One file, which may hold one invoice, is too little to judge later ones by.
    """
    room, settling = Room(baseline), set(baseline.settling)

    def goes_on(name: str, files: int, records: int) -> None:
        (settling.discard if is_enough(files, records) else settling.add)(name)

    def paths_of(scope: Scope) -> dict[str, Rate]:
        rates = dict(scope.rates)
        for path, rate in scope.rates.items():
            if (name := scope.signal(path)) in settling and (n := scope.trials(path)):
                rates[path] = rate = rate.plus(scope.counts.get(path, 0), n)
                goes_on(name, rate.files, rate.trials)
        return rates

    envelope, elements, *type_scopes = scopes
    types = dict(baseline.types)
    for scope, (record_type, seen) in zip(type_scopes, profile.types.items(), strict=True):
        if not (known := types.get(record_type)):
            continue
        if (name := signal("type", record_type)) in settling:
            types[record_type] = known = learn_type(scope, seen, known, ignored, room)
            goes_on(name, known.files, known.records)
            continue
        fills, sizes = dict(known.fills), dict(known.sizes)
        for field, fill in seen.fills.items():
            name = signal("fill", record_type, field)
            if field not in fills and seen.magnitudes.get(field):
                settling.add(size_signal(record_type, field))
            if fill.records and (name in settling or field not in fills):
                fills[field] = rate = fills.get(field, Rate()).plus(fill.filled, fill.records)
                goes_on(name, rate.files, rate.trials)
        for field in seen.magnitudes:
            if (name := size_signal(record_type, field)) in settling:
                sizes[field] = _learn_sizes(record_type, field, seen, known, room, settling=True)
                if all(is_enough(size.files, size.weight) for size in sizes[field].values()):
                    settling.discard(name)
        lists: dict[str, Mapping[str, int]]
        lists = {field: seen.codes.get(field, {}) for field in seen.fills if field in fills}
        lists = {f: values for f, values in lists.items() if signal("codes", None, f) in settling}
        for field in lists:
            goes_on(signal("codes", None, field), fills[field].files, fills[field].trials)
        codes = learn_codes(known.codes, lists, room)
        types[record_type] = replace(
            known, paths=paths_of(scope), fills=fills, sizes=sizes, codes=codes
        )
    update = {"types": types, "envelope": paths_of(envelope), "record_paths": paths_of(elements)}
    return baseline.model_copy(update={**update, "settling": frozenset(settling)})


def end_waivers(profile: Profile, baseline: Baseline) -> Baseline:
    """Forget that a field was accepted as gone, once it is back. It is then learned as new."""
    types, waived = dict(baseline.types), set(baseline.waived)
    for name, seen in profile.types.items():
        for field, fill in seen.fills.items():
            if 2 * fill.filled > fill.records and waiver(name, field) in waived:
                waived.remove(waiver(name, field))
                if known := types.get(name):
                    fills = {other: rate for other, rate in known.fills.items() if other != field}
                    types[name] = replace(known, fills=fills)
    return baseline.model_copy(update={"types": types, "waived": frozenset(waived)})


def has_new_fields(profile: Profile, baseline: Baseline) -> bool:
    return any(
        name in baseline.types and not seen.fills.keys() <= baseline.types[name].fills.keys()
        for name, seen in profile.types.items()
    )


def learn_type(
    scope: Scope, seen: RecordProfile, known: TypeBaseline, ignored: Ignored, room: Room
) -> TypeBaseline:
    fills = {
        field: known.fills.get(field, Rate()).plus(fill.filled, fill.records)
        for field, fill in seen.fills.items()
        if fill.records
    }
    sizes = {
        field: _learn_sizes(scope.record_type, field, seen, known, room)
        for field in seen.magnitudes
    }
    return TypeBaseline(
        files=known.files + 1,
        records=known.records + seen.records,
        paths=_learn_paths(scope, known.records, known.files, ignored, room),
        fills=known.fills | fills,
        sizes=known.sizes | sizes,
        codes=learn_codes(known.codes, seen.codes, room),
    )


def learn_codes(known: Codes, lists: Mapping[str, Mapping[str, int]], room: Room) -> Codes:
    codes = dict(known)
    for name, values in lists.items():
        if name in codes or room.for_signal(None, name):
            counts = codes[name] = dict(codes.get(name, {}))
            for value, count in values.items():
                if value in counts or (len(counts) < MAX_KNOWN_CODES and room.for_value(value)):
                    counts[value] = counts.get(value, 0) + count
    return codes


def learn_namespaces(known: frozenset[str], seen: Iterable[str], room: Room) -> frozenset[str]:
    return known.union(uri for uri in sorted(seen) if uri not in known and room.for_value(uri))


def _learn_paths(
    scope: Scope, records: int, files: int, ignored: Ignored, room: Room
) -> dict[str, Rate]:
    """`records` and `files` are those learned before this file."""
    counts, known = scope.counts, scope.rates
    rates = dict(known)
    # Paths that go together have equal rates, and most paths do.
    sums: dict[tuple[Rate, int, int], Rate] = {}
    for path, rate in known.items():
        above = parent(path)
        if n := counts.get(above, 0 if above in known else scope.records):
            key = rate, counts.get(path, 0), n
            rates[path] = sums.get(key) or sums.setdefault(key, rate.plus(key[1], n))
    # Parents first, so that a full baseline never has a path without its parent.
    new = [path for path in counts if path not in known]
    kept = set[str]()
    for path in sorted(new, key=lambda path: path.count("/")):
        above = parent(path)
        attached = above in known or above in kept or above not in counts
        if attached and not ignored(path) and room.for_signal(scope.record_type, path):
            kept.add(path)
    for path in filter(kept.__contains__, new):
        above = parent(path)
        if above in known:
            history = Rate.never(known[above].hits, known[above].files - known[above].gap_files)
        else:
            history = Rate() if above in counts else Rate.never(records, files)
        rates[path] = history.plus(counts[path], scope.trials(path))
    return rates


def _learn_sizes(
    record_type: str | None,
    field: str,
    seen: RecordProfile,
    known: TypeBaseline,
    room: Room,
    settling: bool = False,
) -> dict[str, Size]:
    sizes = dict(known.sizes.get(field, {}))
    for currency, bins in seen.magnitudes[field].items():
        size = sizes.get(currency, Size())
        if not bins or (settling and is_enough(size.files, size.weight)):
            continue
        if currency in sizes or room.for_signal(record_type, f"{field}|{currency}"):
            sizes[currency] = size.plus(Sample.of(bins, seen.records))
    return sizes
