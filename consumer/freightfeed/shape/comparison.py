"""What a detector is given, which is a `Comparison`, and what it gives back: `Finding`s."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import NamedTuple

from freightfeed.extract.profile.counts import Profile
from freightfeed.mapping.patterns import at_or_below
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.shape.baseline import LEARNING_FILES, Baseline, BaselineBuilder, Run, short_hash
from freightfeed.shape.changes import Kind
from freightfeed.shape.paths import scopes
from freightfeed.shape.rates import BATCH

BEYOND_CHANCE = 14.0
"""A change is reported above this score. It is the natural log of odds of a million to one."""
CERTAIN, NO_RUN = Run(inf), Run()


@dataclass(frozen=True, slots=True, kw_only=True)
class FileToJudge:
    profile: Profile
    mapping: Mapping
    at: datetime | None
    """When the file arrived."""
    name: str = ""
    """The file's delivery id. A later hold lists it if this file added to the evidence."""
    seen_before: bool = False
    """The file was judged once already, so its scores must not be added a second time."""


class Comparison:
    """One file beside its carrier's baseline. Detectors read it and never change it."""

    def __init__(self, file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES):
        self.file, self.profile, self.mapping = file, file.profile, file.mapping
        self.baseline, self.enough_files = baseline, enough_files
        evidence = baseline.evidence
        self.runs, self.held, self.warned = evidence.runs, evidence.held, evidence.warned
        self.open_signals = evidence.held.union(evidence.runs)
        """The signals with a score or a hold from earlier files. Detectors give a finding for these
        even if this file is normal, because only a finding can lower the score again."""
        shape = file.mapping.definition.shape
        self.rules, self.ignored = shape.changes, at_or_below(*shape.ignore)
        self.thresholds: dict[str, float] = {
            kind: getattr(self.rules, kind).threshold
            for kind in self.rules.model_fields_set
            if "threshold" in getattr(self.rules, kind).model_fields_set
        }
        """The thresholds that the mapping sets, by kind of change."""
        self.records = file.profile.records
        self.is_batch = self.records >= BATCH
        self.scopes = scopes(file.profile, baseline)

    def with_earlier(self, signal: str, own: Run) -> Run:
        """This file's evidence together with that of the latest files."""
        return own if self.file.seen_before else self.runs.get(signal, NO_RUN).plus(own)


class Subject(NamedTuple):
    kind: Kind
    record_type: str | None
    path: str
    """A profile's path, or a field's name."""


class Reason(NamedTuple):
    detail: str
    before: float | str | None = None
    after: float | str | None = None
    readers: Sequence[MappedPath] | None = None
    """The mapping's XPaths that the change affects. None means all that read the field."""


@dataclass(slots=True)
class Finding:
    """What one file says about one possible change. `judge` decides what follows from it."""

    subject: Subject
    reason: Callable[[], Reason]
    """A function, so that the words are only put together if the change is reported."""
    evidence: Run = CERTAIN
    """The file's own score, and what it was worked out from."""
    signal: str = ""
    """The key under which the scores of successive files add up, and a hold is remembered."""
    limit: float = BEYOND_CHANCE
    restarts: bool = False
    """The earlier files' scores no longer count."""
    is_shown: bool = True
    """The file shows the change clearly enough to be reported once the sum passes the limit."""
    is_unheard_of: bool = False
    """No learned file looked like this, so an earlier hold on the signal is enough to report it."""
    may_be_harmless: bool = False
    """There is an innocent explanation, so the change can only be a warning."""
    taints: bool = False
    """The file's values may be wrong, so nothing is learned from it even if it is published."""
    explains: Subject | None = None
    """The finding is reported only if this other change is reported too."""
    variant: str = ""
    """Tells apart the changes that have one subject, such as two new codes in one list."""
    accept: Callable[[BaselineBuilder, bool], None] | None = None
    """Amends the baseline so that the change is usual. Its second argument says whether the change
    still holds the file."""

    @property
    def key(self) -> str:
        """The key under which the warning is remembered, so that it is sent only once."""
        kind, record_type, path = self.subject
        return short_hash(kind, record_type or "", self.variant or path)
