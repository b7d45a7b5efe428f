"""Changing single parts of a baseline to fit one accepted file."""

from collections.abc import Iterator

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline, TypeBaseline, is_enough, mark, signal, with_marks
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import warning_mark
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.learn import learn_namespaces, learn_type
from freightfeed.shape.magnitudes import size_signal
from freightfeed.shape.paths import lineage, parent, subtree
from freightfeed.shape.rates import Rate, expectation
from freightfeed.shape.reach import ignorer
from freightfeed.shape.room import Room
from freightfeed.shape.scopes import Scope, scopes
from freightfeed.shape.sizes import Sample, Size
from freightfeed.shape.vocabulary import NO_NAMESPACE


class Amendment:
    """A private copy of a baseline, changed in place."""

    def __init__(self, profile: Profile, baseline: Baseline, mapping: Mapping) -> None:
        self._profile = profile
        self._baseline = baseline.model_copy(deep=True)
        self._scopes = scopes(profile, self._baseline)
        self._ignored = ignorer(mapping)
        self._move = mapping.definition.shape.changes.path_rate.threshold
        self._room = Room(baseline)
        self._evidence_before = baseline.evidence
        self._namespaces = baseline.namespaces
        self._settling = set(baseline.settling)
        self._closed: set[str] = set()
        """Marks to take out of `held` and `warned`, so that a later change is news again."""
        self._waived: set[str] = set()

    def result(self, waived: frozenset[str]) -> Baseline:
        baseline = self._baseline
        return baseline.model_copy(
            update={
                "version": baseline.version + 1,
                "namespaces": self._namespaces,
                "settling": frozenset(self._settling),
                "held": baseline.held - self._closed,
                "warned": baseline.warned - self._closed,
                "waived": with_marks(baseline.waived, self._waived | waived),
            }
        )

    def apply(self, change: Change) -> None:
        """Take in a change to paths, codes or namespaces. Fields have methods of their own."""
        path, record_type = change.path, change.record_type
        match change.kind:
            case Kind.REMOVED:
                self._remove(record_type, path)
            case Kind.RENAMED:
                for scope in self._scopes_of(record_type):
                    self._rename(scope, path, str(change.after))
            case Kind.ADDED:
                self._add(record_type, path)
            case Kind.PATH_RATE:
                for scope in self._scopes_of(record_type):
                    if path in scope.rates and scope.trials(path):
                        self._restart(scope, path)
            case Kind.NEW_CODE:
                self._add_code(path, str(change.after))
            case Kind.NAMESPACE:
                uri = "" if change.after == NO_NAMESPACE else str(change.after)
                self._namespaces = learn_namespaces(self._namespaces, [uri], self._room)
            case Kind.OUT_OF_RANGE if change.action == "hold":
                self._waived.add(mark(signal("range", record_type, path)))
            case Kind.MAGNITUDE if record_type in self._baseline.types:
                self._forget_sizes(str(record_type), path)
                if change.action == "warn":
                    self._widen_sizes(str(record_type), path)
        if change.kind not in (Kind.ADDED, Kind.OUT_OF_RANGE):
            self._closed.add(warning_mark(change.kind, record_type, path))

    def restart_fill(self, record_type: str, field: str) -> None:
        if known := self._baseline.types.get(record_type):
            fill = self._profile.types[record_type].fills[field]
            known.fills[field] = Rate().plus(fill.filled, fill.records)
            self._settling.add(signal("fill", record_type, field))

    def restart_sizes(self, record_type: str, field: str) -> None:
        """Start the currencies that jumped afresh, unless an accept has only just done so.

        A second jump so soon shows a carrier with two kinds of file, and both are kept.
        """
        baseline = self._baseline
        sizes = baseline.types[record_type].sizes[field]
        names = {currency: size_signal(record_type, field, currency) for currency in sizes}
        jumped = [c for c, name in names.items() if mark(name) in baseline.held]
        suspect = [c for c, name in names.items() if name in self._evidence_before]
        seen = self._profile.types[record_type]
        in_file = seen.magnitudes[field].keys() & sizes.keys()
        # Small files may have shown the jump only in all their currencies together.
        currencies = {*jumped, *suspect, *(() if in_file & {*jumped} else in_file)}
        name, usual = size_signal(record_type, field), max(sizes[c] for c in currencies)
        if name in self._settling and not is_enough(usual.files, usual.weight):
            self._widen_sizes(record_type, field)
            return
        for currency in currencies:
            del sizes[currency]
            # A baseline that is still learning takes in the whole file when it is published.
            if not baseline.learning and (bins := seen.magnitudes[field].get(currency)):
                sizes[currency] = Size().plus(Sample.of(bins, seen.records))
        self._settling.add(name)

    def forget_gaps(self, record_type: str, field: str) -> None:
        self._forget(signal("fill", record_type, field))
        for scope in (record_type, None):
            name = signal("required", scope, field)
            self._forget(name)
            self._baseline.empty_runs.pop(mark(name), None)

    def _forget(self, name: str) -> None:
        self._baseline.evidence.pop(name, None)
        self._closed.add(mark(name))

    def _forget_sizes(self, record_type: str, field: str) -> None:
        for currency in (None, *self._baseline.types[record_type].sizes.get(field, {})):
            self._forget(size_signal(record_type, field, currency))

    def _widen_sizes(self, record_type: str, field: str) -> None:
        sizes = self._baseline.types[record_type].sizes.get(field, {})
        if seen := self._profile.types.get(record_type):
            for currency, bins in seen.magnitudes.get(field, {}).items():
                if bins and currency in sizes:
                    sample = Sample.of(bins, seen.records)
                    sizes[currency] = sizes[currency].reaching(sample.mean, sample.weight)

    def _scopes_of(self, record_type: str | None) -> Iterator[Scope]:
        known = record_type is None or record_type in self._baseline.types
        return (scope for scope in self._scopes if known and scope.record_type == record_type)

    def _remove(self, record_type: str | None, top: str) -> None:
        for scope in self._scopes_of(record_type):
            # Today's mapping may profile the file differently, and find the path after all.
            for path in subtree(top, scope.rates):
                self._forget(scope.signal(path))
                if top not in scope.counts:
                    del scope.rates[path]
                    self._settling.discard(scope.signal(path))
                    self._closed.add(warning_mark(Kind.ADDED, record_type, path))

    def _rename(self, scope: Scope, old: str, new: str) -> None:
        """Carry history over to the new name, wherever the file bears it out."""
        if new not in scope.counts or old in scope.counts:
            return
        for path in sorted(subtree(old, scope.rates), key=len):
            rate, renamed = scope.rates[path], new + path[len(old) :]
            k, n = scope.counts.get(renamed, 0), scope.trials(renamed)
            fits = (
                abs(k / n - rate.share) <= self._move
                if k and n > 1
                else k or n * expectation(rate, self._move).gone_miss < BEYOND_CHANCE / 10
            )
            attached = parent(renamed) in scope.rates or not parent(renamed)
            new_here = attached and renamed not in scope.rates
            if fits and new_here and self._room.for_signal(scope.record_type, renamed):
                scope.rates[renamed] = rate

    def _add(self, record_type: str | None, top: str) -> None:
        types = self._baseline.types
        if record_type in self._profile.types and record_type not in types:
            self._add_type(str(record_type))
        for scope in self._scopes_of(record_type):
            if top in scope.counts:
                self._start(scope, [*lineage(top), *subtree(top, scope.counts)])
        elements = self._scopes[1]
        if top in elements.counts:
            self._start(elements, [top])

    def _add_type(self, name: str) -> None:
        types = self._baseline.types
        if self._room.for_type(name, len(types)):
            scope = next(scope for scope in self._scopes if scope.record_type == name)
            seen = self._profile.types[name]
            types[name] = learn_type(scope, seen, TypeBaseline(), self._ignored, self._room)
            self._scopes = scopes(self._profile, self._baseline)
            self._settling.add(signal("type", name))

    def _start(self, scope: Scope, paths: list[str]) -> None:
        for path in sorted(dict.fromkeys(paths), key=len):
            attached = parent(path) in scope.rates or parent(path) not in scope.counts
            wanted = path in scope.counts and path not in scope.rates and not self._ignored(path)
            if wanted and attached and self._room.for_signal(scope.record_type, path):
                self._restart(scope, path)

    def _restart(self, scope: Scope, path: str) -> None:
        scope.rates[path] = Rate().plus(scope.counts.get(path, 0), scope.trials(path))
        self._forget(scope.signal(path))
        self._settling.add(scope.signal(path))

    def _add_code(self, name: str, value: str) -> None:
        baseline, room = self._baseline, self._room
        baseline.code_warnings.pop(mark(signal("codes", None, name)), None)
        owners = [(baseline.envelope_codes, self._profile.envelope_codes)]
        for record_type, seen in self._profile.types.items():
            if record_type in baseline.types and value in seen.codes.get(name, ()):
                owners.append((baseline.types[record_type].codes, seen.codes))
                if name == "currency":
                    self._settling.update(size_signal(record_type, f) for f in seen.magnitudes)
        for known, lists in owners:
            listed = value in lists.get(name, ())
            if listed and (name in known or room.for_signal(None, name)) and room.for_value(value):
                # Counted twice, since values that were seen only once make a list look open.
                known.setdefault(name, {}).setdefault(value, 2)
