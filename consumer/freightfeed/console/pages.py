"""What each page shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from freightfeed.clock import Clock
from freightfeed.console import plots
from freightfeed.console.follower import Follower
from freightfeed.console.mappings import MappingLookup, Mappings
from freightfeed.console.path_tree import trees
from freightfeed.console.queries import CarrierRow, Queries
from freightfeed.delivery.explaining.backlog import Pile
from freightfeed.delivery.explaining.causes import cause_key
from freightfeed.delivery.identity import SHORTEST_ID
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.delivery.state.work import Decision
from freightfeed.shape.changes import Change

PERIODS = (30, 90)
_FIRST_FEW, _PAGE = slice(0, 15), 100
Parameters = Mapping[str, str]


class Page(NamedTuple):
    template: str
    context: dict[str, Any]
    status: int = 200


class Event(NamedTuple):
    at: datetime
    delivery: Delivery | None
    decision: Decision | None


@dataclass(frozen=True, slots=True)
class Pages:
    queries: Queries
    follower: Follower
    mappings: Mappings
    clock: Clock

    def overview(self, given: Parameters) -> Page:
        days = self.queries.days(plots.last_days(self.clock.now(), PERIODS[0]))
        carriers = {
            name: CarrierRow(name) for name in self.mappings.carriers()
        } | self.queries.carriers()
        work = self._work(None)
        waiting = dict(self.follower.backlog.undone) if self.follower.backlog else {}
        for row in work["set_aside"]:
            waiting[row.carrier] = waiting.get(row.carrier, Pile()) + Pile(row.items, row.since)
        rows = [
            (carriers[name], waiting.get(name), plots.total(days[name]), plots.sparks(days[name]))
            for name in sorted(carriers)
        ]
        context = {"carriers": rows, "open": self.queries.open_counts(), "period": PERIODS[0]}
        return Page(
            "overview", context | work | {"has_files": bool(self.queries.files(slice(0, 1)))}
        )

    def carrier(self, given: Parameters) -> Page:
        name = given.get("id", "")
        known, files = self.queries.carriers(name), self.queries.files(_FIRST_FEW, name)
        found, work = self.mappings.of(name), self._work(name)
        if not (known or files or found.mapping or work["set_aside"]):
            return self.unknown("carrier", name)
        period = next((p for p in PERIODS if str(p) == given.get("days")), PERIODS[0])
        span = plots.last_days(self.clock.now(), period)
        formats = {m.format: m for m in found.mapping.each_format} if found.mapping else {}
        holds = [c for cause in work["causes"] for c in cause.first.changes if c.action == "hold"]
        stored = self.queries.baselines(name)
        baselines = [
            (
                form,
                baseline,
                trees(baseline, formats.get(form) or found.mapping),
                {c.path: c.kind for c in holds if (c.format if c.format in stored else "") == form},
            )
            for form, baseline in stored.items()
        ]
        context = {
            "carrier": known.get(name) or CarrierRow(name),
            "found": found,
            "dates": plots.dates_of(span),
            "days": self.queries.days(span, name)[name],
            "marks": self.queries.marks(span, name),
            "baselines": baselines,
            "files": files,
        }
        return Page("carrier", context | work)

    def delivery(self, given: Parameters) -> Page:
        start = given.get("id", "")
        matches = self.queries.ids_starting(start)
        if start not in matches and (len(matches) != 1 or len(start) < SHORTEST_ID):
            return self.unknown("delivery", start)
        remembered, outcomes = (
            self.queries.entry(matches[0]),
            self.queries.outcomes(matches[0], _PAGE),
        )
        if not (remembered or outcomes):
            return self.unknown("delivery", start)
        entry = remembered or _as_entry(outcomes)
        changes = list(entry.changes)
        if not entry.is_open:  # Judging it again has replaced the changes that it was held for.
            first = self.queries.first_changes(matches[0])
            changes = list({(c.kind, c.record_type, c.path): c for c in first + changes}.values())
        causes, _ = self.queries.causes(_FIRST_FEW, key=cause_key(entry))
        found = self.mappings.of(entry.delivery.carrier)
        context = {
            "entry": entry,
            "is_remembered": remembered is not None,
            "cause": causes[0] if causes and entry.is_open else None,
            "changes": changes,
            "lines": _mapping_lines(changes, found),
            "earlier": list(dict.fromkeys(name for change in changes for name in change.earlier)),
            "found": found,
            "history": _history(entry, outcomes),
        }
        return Page("delivery", context)

    def search(self, given: Parameters) -> Page:
        text, carrier, cause = given.get("q", "").strip(), given.get("carrier"), given.get("cause")
        number, wanted = _paging(given)
        files = self.queries.files(
            slice(wanted.start, wanted.stop + 1), carrier, text or None, cause
        )
        shows_waiting = text and not cause and number == 1
        waiting = self.queries.waiting_files(text, carrier, _PAGE + 1) if shows_waiting else []
        names = sorted({*self.queries.carriers(), *self.mappings.carriers()}) if text else []
        context = {
            "text": text,
            "of_carrier": carrier,
            "causes": self.queries.causes(_FIRST_FEW, carrier, cause)[0] if cause else [],
            "carriers": [name for name in names if text.casefold() in name.casefold()][:_PAGE],
            "files": files[:_PAGE],
            "waiting_files": waiting[:_PAGE],
            "more_wait": len(waiting) > _PAGE,
        }
        return Page("search", context | {"number": number, "has_more": len(files) > _PAGE})

    def causes(self, given: Parameters) -> Page:
        number, wanted = _paging(given)
        causes, count = self.queries.causes(wanted, given.get("carrier"))
        context = {"causes": causes, "cause_count": count, "of_carrier": given.get("carrier")}
        return Page("causes", context | {"number": number, "has_more": count > wanted.stop})

    def unknown(self, kind: str, name: str) -> Page:
        is_sure = self.follower.is_current or kind == "page"
        context = {"kind": kind, "name": name, "is_sure": is_sure}
        return Page("unknown", context, 404 if is_sure else 503)

    def _work(self, carrier: str | None) -> dict[str, Any]:
        """What waits for a person, and what for the service."""
        backlog = self.follower.backlog
        set_aside = self.queries.set_aside(carrier)
        causes, count = self.queries.causes(_FIRST_FEW, carrier)
        piles = backlog.piles(set_aside, carrier) if backlog else []
        return {
            "causes": causes,
            "cause_count": count,
            "of_carrier": carrier,
            "set_aside": set_aside,
            "waiting": backlog and backlog.waiting_in_words(piles, self.clock.now()),
        }


def _paging(given: Parameters) -> tuple[int, slice]:
    text = given.get("page", "")
    number = max(1, int(text)) if text.isdecimal() and len(text) < 10 else 1
    return number, slice((number - 1) * _PAGE, number * _PAGE)


def _as_entry(outcomes: list[Delivery]) -> Entry:
    """For a delivery that the state does not have: a duplicate, an ignored file or an old one."""
    last = max(reversed(outcomes), key=lambda delivery: delivery.outcome != Outcome.DUPLICATE)
    return Entry(delivery=last, since=last.decided_at)


def _history(entry: Entry, outcomes: list[Delivery]) -> list[Event]:
    # The deliveries topic may have dropped the outcome that the state has.
    by_time = {(each.decided_at, each.origin): each for each in (entry.delivery, *outcomes)}
    events = [Event(each.decided_at, each, each.decision) for each in by_time.values()]
    if entry.accepted and all(event.decision != entry.accepted for event in events):
        events.append(Event(entry.accepted.at, None, entry.accepted))
    return sorted(events, key=lambda event: event.at)


def _mapping_lines(changes: list[Change], found: MappingLookup) -> dict[str, list[str]]:
    """Each line that a change names, with the XPaths that the registry has under its key today."""
    formats = found.mapping.each_format if found.mapping else ()
    lines = {}
    for change in changes:
        paths = [p for each in formats if change.format in (None, each.format) for p in each.paths]
        for line in change.mapping_lines:
            place, _, key = line.partition(": ")
            own = [path for path in paths if f"{path.key}.".startswith(f"{key}.")]
            # A past change does not say which format it was in, but its line's file may.
            in_file = [path for path in own if place.startswith(f"{path.file}:")]
            lines[line] = list(dict.fromkeys(path.xpath for path in in_file or own))
    return lines
