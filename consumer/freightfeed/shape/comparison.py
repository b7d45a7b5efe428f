"""One file's comparison with a baseline, while the detectors fill it in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from freightfeed.extract.profile import Profile
from freightfeed.mapping.path_readers import field_readers
from freightfeed.mapping.patterns import at_or_below
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.mapping.shape_rules import Action
from freightfeed.shape.baseline import LEARNING_FILES, Baseline, Evidence, Run, mark
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.paths import PathScope, scopes
from freightfeed.shape.sizes import BATCH

BEYOND_CHANCE = 14.0
"""A natural logarithm of odds: about a million to one."""
_RECOVERY = 3.0
"""The least that a sound file takes off a sum that is past its limit. Five end the alarm."""
_RECENT_TRIALS = 100
_NO_RUN = Run()
_MAX_PUBLISHED, _MAX_RUNS, _MAX_MARKS = 50, 2000, 12_000


@dataclass(frozen=True, slots=True, kw_only=True)
class FileToJudge:
    """A file to be judged."""

    profile: Profile
    mapping: Mapping
    at: datetime | None
    name: str = ""
    """What a later hold calls it: its delivery id."""
    seen_before: bool = False
    """It was judged once already, and adds no evidence."""


class Comparison:
    """A signal is one thing that may change, such as one field's fill rate, named by a `mark`."""

    def __init__(self, file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES):
        self.file, self.profile, self.mapping = file, file.profile, file.mapping
        self.baseline, self.enough_files = baseline, enough_files
        self.rules = file.mapping.definition.shape.changes
        self.ignored = at_or_below(*file.mapping.definition.shape.ignore)
        self.is_batch = file.profile.records >= BATCH
        self.changes: dict[str, Change] = {}  # By the mark of their warning.
        self.runs = dict(baseline.evidence.runs)
        self.held: set[str] = set()  # The signals that hold this file.
        self.in_doubt = False  # Evidence of wrong values is building, so nothing may be learned.
        self._suspected: set[str] = set()

    @cached_property
    def scopes(self) -> list[PathScope]:
        return scopes(self.profile, self.baseline)

    def was_held(self, signal: str) -> bool:
        return signal in self.baseline.evidence.held

    def found(self, kind: Kind, record_type: str | None, path: str) -> Change | None:
        return self.changes.get(mark(kind, record_type or "", path))

    def weigh(
        self, signal: str, seen: Run, *, limit: float = BEYOND_CHANCE, repeats: bool = False
    ) -> Run | None:
        """Add a file's own evidence to a signal's. Gives the sum if that counts against the file.

        Only a file that itself points to the change can be caught by the sum. `repeats` says that
        it has a fault that sound files never have, so that one earlier hold is evidence enough.
        """
        is_held, before = self.was_held(signal), self.runs.get(signal, _NO_RUN)
        if self.file.seen_before:  # It is in the sum already.
            is_caught = seen.score > limit or (is_held and (repeats or seen.score > 0))
            return seen if is_caught else None
        recovers = seen.score < 0 and before.score > limit
        score = before.score + (min(seen.score, -_RECOVERY) if recovers else seen.score)
        if score <= 0:
            self.runs.pop(signal, None)
            return seen if repeats and is_held else None
        is_caught = seen.score > 0 and score > limit
        kept = min(1, _RECENT_TRIALS / (before.trials or 1))
        total, trials = seen.total + kept * before.total, seen.trials + kept * before.trials
        beside = seen.beside + kept * before.beside
        # An alarm stands at twice the limit, so that a long fault ends as soon as a short one.
        run = Run(2 * limit if is_caught else score, total, trials, beside, before.published)
        self.runs[signal] = run
        return run if is_caught or (repeats and is_held) else None

    def suspect(self, signal: str, *, of_wrong_values: bool = True) -> None:
        """Note that the file adds to a signal, so that a later hold can name it."""
        self._suspected.add(signal)
        self.in_doubt |= of_wrong_values

    def report(
        self,
        what: tuple[Kind, str | None, str],
        detail: str,
        before: float | str | None = None,
        after: float | str | None = None,
        signal: str = "",
        *,
        action: Action | None = None,
        readers: Sequence[MappedPath] | None = None,
        subject: str = "",
    ) -> None:
        """Note a change, given its kind, its type of record, and its path or field.

        The action is the mapping's for that kind, and the XPaths are the field's, unless others
        are given. A warning is sent once for each `subject`, by default the path.
        """
        kind, record_type, path = what
        usual, key = self.rules.action(kind), mark(kind, record_type or "", subject or path)
        action = action or usual
        is_old_news = key in self.baseline.evidence.warned or key in self.changes
        if "ignore" in (action, usual) or (action == "warn" and is_old_news):
            return
        if action == "hold" and signal:
            self.held.add(signal)
        readers = field_readers(self.mapping, path) if readers is None else readers
        self.changes[key] = Change(
            kind=kind,
            path=path,
            before=round(before, 6) if isinstance(before, float) else before,
            after=round(after, 6) if isinstance(after, float) else after,
            action="hold" if action == "hold" else "warn",
            format=self.mapping.format,
            record_type=record_type,
            fields=tuple(dict.fromkeys(reader.field for reader in readers)),
            mapping_lines=tuple(dict.fromkeys(r.place for r in readers if kind != Kind.NEW_CODE)),
            detail=detail,
            earlier=self.runs.get(signal, _NO_RUN).published,
        )

    def evidence(self, is_published: bool) -> Evidence:
        """What the next file is judged with."""
        before, runs = self.baseline.evidence, self.runs
        if not (runs or before.runs or self.held or self.changes):
            return before
        if is_published and self.file.name and not self.file.seen_before:
            for signal in self._suspected & runs.keys():
                published = (*runs[signal].published, self.file.name)[-_MAX_PUBLISHED:]
                runs[signal] = runs[signal]._replace(published=published)
        return Evidence.model_construct(
            runs=dict(islice(runs.items(), max(0, len(runs) - _MAX_RUNS), None)),
            held=_bounded(before.held, self.held),
            # A held file's warnings stay news, so that each held file lists all there is to accept.
            warned=_bounded(before.warned, self.changes if is_published else ()),
        )


def _bounded(marks: frozenset[str], new: Iterable[str]) -> frozenset[str]:
    """Both, except that a full set forgets some earlier marks."""
    fresh = sorted(set(new) - marks)[: _MAX_MARKS // 2]
    if len(marks) + len(fresh) > _MAX_MARKS:
        marks = frozenset(sorted(marks)[: _MAX_MARKS // 2])
    return marks.union(fresh) if fresh else marks
