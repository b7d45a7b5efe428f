"""The marks on a carrier's timeline: one for each report of changes, and one for each decision.

Several files share one mark if they are covered by one decision, or were judged on one day with the
same changes. A mark's key has the day since 1970, the symbol and a hash, as in `20500-hold-HASH`. A
plot draws each symbol once a day, and links it to all the marks whose keys start with
`20500-hold-`.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple

from freightfeed.delivery.explaining.wording import counted, leading_change
from freightfeed.delivery.state.entries import Acceptance
from freightfeed.delivery.state.work import Decision
from freightfeed.shape.changes import Change

_MOST_LISTED = 10


class Mark(NamedTuple):
    key: str
    at: datetime
    kind: str
    """`hold`, `warn`, or a decision's action."""
    title: str
    lines: Sequence[str]

    @property
    def symbol(self) -> str:
        return self.kind if self.kind in ("hold", "warn") else "decision"


def key_start(at: datetime, symbol: str) -> str:
    return f"{int(at.timestamp() // 86400)}-{symbol}-"


def of_changes(changes: list[Change], verdict: str, at: datetime, is_again: bool) -> Mark:
    first = leading_change(changes)
    assert first
    lines = listed([change.summary for change in changes if change is not first])
    key = key_start(at, verdict) + _digest(is_again, [change.subject for change in changes])
    return Mark(key, at, verdict, "Judged again. " * is_again + first.summary, lines)


def of_decision(decision: Decision, acceptance: Acceptance | None = None) -> Mark:
    lines = accepted_in_words(acceptance) if acceptance else []
    lines += [f"Note: {decision.note}"] * bool(decision.note)
    key = key_start(decision.at, "decision") + _digest(decision.by, decision.at.timestamp())
    return Mark(key, decision.at, decision.action, f"{decision.action} by {decision.by}", lines)


def accepted_in_words(acceptance: Acceptance) -> list[str]:
    lines = [f"Accepted {kind}: {path}" for kind, path in acceptance.changes]
    lines = listed(lines, acceptance.more_changes)
    lines += [f"Changed on purpose: {', '.join(acceptance.fields)}"] * bool(acceptance.fields)
    return [*lines, f"The baseline was {'' if acceptance.relearned else 'not '}relearned."]


def listed(lines: list[str], more: int = 0) -> list[str]:
    """The first few lines about changes. `more` counts further changes that are not in `lines`."""
    more += len(lines[_MOST_LISTED:])
    return lines[:_MOST_LISTED] + [f"And {counted(more, 'more change')}."] * bool(more)


def _digest(*parts: object) -> str:
    return blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()
