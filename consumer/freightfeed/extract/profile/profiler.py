"""Building one format's profile from a file's records, with a part for each type of record."""

from collections import Counter
from functools import lru_cache
from operator import attrgetter

from freightfeed.extract.profile.counts import CodeLists, PathCount, Profile, RecordProfile
from freightfeed.extract.profile.statistics import CountedFields, Statistics
from freightfeed.extract.profile.trie import PathNode
from freightfeed.record import cancellations
from freightfeed.record.values import Values

_PATH = attrgetter("record_path")
_path_count = lru_cache(maxsize=256)(PathCount)  # Equal counts are then pickled only once.


class _RecordType:
    """What has been counted of one file's records of one type."""

    def __init__(self, counted: CountedFields | None) -> None:
        self.profile = RecordProfile()
        self.statistics = Statistics(counted, self.profile) if counted else None
        self.invoices: list[Values] = []
        self.layouts: dict[tuple[PathNode, ...], int] = {}
        """How many records had each sequence of nodes. Most records share a sequence."""
        self.occurrences: dict[str, int] = {}
        self.records: dict[str, int] = {}

    def count_waiting(self) -> None:
        """Count the `invoices` and the `layouts`, and empty both."""
        self.profile.records += len(self.invoices)
        if self.statistics:
            self.statistics.add(self.invoices)
        for nodes, records in self.layouts.items():
            self.add_paths(Counter(map(_PATH, nodes)), records)
        self.invoices, self.layouts = [], {}

    def add_paths(self, in_each: dict[str, int], records: int) -> None:
        if records == 1 and not self.records:  # A fast path for one-record files.
            self.occurrences, self.records = dict(in_each), dict.fromkeys(in_each, 1)
            return
        for path, count in in_each.items():
            self.occurrences[path] = self.occurrences.get(path, 0) + count * records
            self.records[path] = self.records.get(path, 0) + records

    def finish(self, codes: CodeLists) -> RecordProfile:
        counts = map(_path_count, self.occurrences.values(), self.records.values())
        paths = self.profile.paths = dict(zip(self.occurrences, counts, strict=True))
        paths.pop("", None)
        self.profile.codes |= {path: own for path, own in codes.items() if path in paths}
        return self.profile


class Profiler:
    def __init__(self, counted: CountedFields | None) -> None:
        """Without `counted`, the profile has only the number of records."""
        self.skipped = 0
        self._counted = counted
        self._types: dict[str, _RecordType] = {}
        self._codes: dict[str, CodeLists] = {}

    def codes(self, kind: str) -> CodeLists:
        """Where the walk counts the texts of watched paths, in records of this type."""
        return self._codes.setdefault(kind, {})

    def add(self, invoice: Values, kind: str, met: list[PathNode]) -> None:
        """`met` are the nodes of its elements and attributes, starting with the record's own."""
        if invoice["purpose"] == cancellations.CANCELLATION:
            # Only the element of a cancellation is profiled, since it may lack all that is inside.
            kind, met = cancellations.RECORD_TYPE, met[:1]
        own = self._type(kind)
        own.invoices.append(invoice)
        if self._counted:
            layout = tuple(met)
            own.layouts[layout] = own.layouts.get(layout, 0) + 1

    def add_long(self, invoice: Values, kind: str, met: Counter[PathNode]) -> None:
        """Like `add`, for a record with too many elements to list."""
        if invoice["purpose"] == cancellations.CANCELLATION or not self._counted:
            return self.add(invoice, kind, list(met))
        paths: Counter[str] = Counter()
        for node, count in met.items():
            paths[node.record_path] += count
        self._type(kind).add_paths(paths, 1)
        return self.add(invoice, kind, [])

    def count_waiting(self) -> None:
        for own in self._types.values():
            if own.invoices:
                own.count_waiting()

    def finish(self) -> Profile:
        """Call it after the last `count_waiting`."""
        types = {kind: own.finish(self.codes(kind)) for kind, own in self._types.items()}
        return Profile(types=types, skipped=self.skipped)

    def _type(self, kind: str) -> _RecordType:
        if kind not in self._types:
            self._types[kind] = _RecordType(self._counted)
        return self._types[kind]
