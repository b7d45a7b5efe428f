"""One file's comparison with a baseline, while the checks fill it in."""

from collections.abc import Iterable

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.mapping.shape_rules import Action
from freightfeed.shape.baseline import LEARNING_FILES, Baseline, mark, signal
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.evidence import Ledger
from freightfeed.shape.reach import ignorer


def warning_mark(kind: Kind, record_type: str | None, subject: str) -> str:
    return mark(signal(kind, record_type, subject))


class Comparison:
    def __init__(
        self, profile: Profile, baseline: Baseline, mapping: Mapping, seen_before: bool
    ) -> None:
        self.profile = profile
        self.baseline = baseline
        self.mapping = mapping
        self.seen_before = seen_before
        self.rules = mapping.definition.shape.changes
        self.ignored = ignorer(mapping)
        self.ledger = Ledger(baseline, seen_before)
        self.empty_runs = baseline.empty_runs
        self.changes: dict[str, Change] = {}
        """By warning mark."""
        self.held: set[str] = set()
        self.warned: set[str] = set()
        self.new_code_lists: set[str] = set()
        # Until something has been seen over this many files, it may yet come and go by file.
        self.enough_files = (
            LEARNING_FILES if baseline.learning else min(LEARNING_FILES, baseline.files)
        )

    def action(self, kind: Kind) -> Action:
        action: Action = getattr(self.rules, kind).action
        return action

    def is_news(self, kind: Kind, record_type: str | None, subject: str) -> bool:
        """Whether a change would be reported; a cheap test before it is put into words."""
        action = self.action(kind)
        if action == "warn":
            return warning_mark(kind, record_type, subject) not in self.baseline.warned
        return action == "hold"

    def report(
        self,
        kind: Kind,
        path: str,
        record_type: str | None,
        detail: str,
        *,
        before: float | str | None = None,
        after: float | str | None = None,
        fields: tuple[str, ...] = (),
        mapping_lines: tuple[str, ...] = (),
        action: Action | None = None,
        subject: str | None = None,
        signals: Iterable[str] = (),
    ) -> None:
        """Note a change, with the mapping's action for its kind unless another is given.

        A warning is sent once for each `subject`, by default the path. `signals` are those to
        remember if it holds the file.
        """
        action = action or self.action(kind)
        if action == "ignore" or self.action(kind) == "ignore":
            return
        key = warning_mark(kind, record_type, subject or path)
        if action == "hold":
            self.held.update(map(mark, signals))
        elif key in self.baseline.warned or key in self.changes:
            return
        self.warned.add(key)
        self.changes[key] = Change(
            kind=kind,
            path=path,
            record_type=record_type,
            before=round(before, 6) if isinstance(before, float) else before,
            after=round(after, 6) if isinstance(after, float) else after,
            action=action,
            fields=fields,
            mapping_lines=mapping_lines,
            detail=detail,
        )


def percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.1 <= share <= 0.99 or share == 1 else f"{share:.1%}"
