"""What each page shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from freightfeed.clock import Clock
from freightfeed.console import marks, plots
from freightfeed.console.follower import Follower
from freightfeed.console.mappings import MappingLookup, Mappings
from freightfeed.console.path_tree import PathTree, trees
from freightfeed.console.queries import MOST_OUTCOMES, CarrierRow, CauseRow, Queries
from freightfeed.delivery.explaining import advice
from freightfeed.delivery.explaining.backlog import Pile
from freightfeed.delivery.explaining.causes import cause_key
from freightfeed.delivery.files.baselines import baseline_name
from freightfeed.delivery.identity import SHORTEST_ID
from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.delivery.state.work import Decision
from freightfeed.extract.profile.paths import lineage
from freightfeed.mapping.resolved import Mapping as CarrierMapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change

PERIODS = (30, 90)
SILENCE = timedelta(days=4)
"""A carrier is silent after this long without a file, as in FreightfeedCarrierSilent's default."""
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
    lines: list[str]
    """The changes that were reported or accepted in this event."""
    accepted_file: str | None = None
    """If this delivery was judged again because another was accepted, the other delivery's id."""


class BaselineView(NamedTuple):
    format: str
    baseline: Baseline
    is_retired: bool
    trees: list[PathTree]
    holding: dict[str, str]
    """The paths and fields for which files are held now, each with its kind of change."""
    unfolded: set[str]
    """The paths that the tree shows expanded: those in `holding`, and their ancestors."""


@dataclass(frozen=True, slots=True)
class Pages:
    queries: Queries
    follower: Follower
    mappings: Mappings
    clock: Clock

    def overview(self, given: Parameters) -> Page:
        days = self.queries.days(plots.last_days(self.clock.now(), PERIODS[0]))
        carriers, bases = self._carriers()
        work, learning = self._work(None), self.queries.learning()
        waiting = dict(self.follower.backlog.undone) if self.follower.backlog else {}
        for row in work["set_aside"]:
            waiting[row.carrier] = waiting.get(row.carrier, Pile()) + Pile(row.items, row.since)
        rows = [
            {
                "carrier": carrier,
                "trouble": self._trouble(carrier),
                "pile": waiting.get(name),
                "learning": [learning[name][form] for form in self._in_use(name, learning[name])],
                "total": plots.total(days[name]),
                "sparks": plots.sparks(days[name]),
            }
            for name, carrier in sorted(carriers.items())
        ]
        context = {
            "carriers": sorted(rows, key=lambda row: not row["trouble"]),
            "bases": bases,
            "open": self.queries.open_counts(),
            "period": PERIODS[0],
            "has_files": bool(self.queries.files(slice(0, 1))),
        }
        return Page("overview", context | work)

    def carrier(self, given: Parameters) -> Page:
        name, registry = given.get("id", ""), self.mappings.latest
        known, files = self.queries.carriers(name), self.queries.files(_FIRST_FEW, name)
        work = self._work(name)
        is_waiting = work["set_aside"] or self.queries.waiting_files("", name, 1)
        if not (known or files or is_waiting or name in registry.names):
            return self.unknown("carrier", name)
        period = next((p for p in PERIODS if str(p) == given.get("days")), PERIODS[0])
        span, carrier = plots.last_days(self.clock.now(), period), known.get(name, CarrierRow(name))
        causes, text = [row for row, _ in work["causes"]], given.get("path", "").strip()
        context = {
            "carrier": carrier,
            "trouble": self._trouble(carrier),
            "is_base": name in registry.carriers.bases and not (known or files),
            "found": registry.of(name),
            "dates": plots.dates_of(span),
            "days": self.queries.days(span, name)[name],
            "marks": self.queries.marks(span, name),
            "baselines": self._baselines(name, causes),
            "path_filter": text,
            "files": files,
        }
        return Page("carrier", context | work)

    def delivery(self, given: Parameters) -> Page:
        start = given.get("id", "")
        matches = self.queries.ids_starting(start)
        if start not in matches and (len(matches) != 1 or len(start) < SHORTEST_ID):
            return self.unknown("delivery", start)
        if not (entry := self.queries.known_entry(matches[0])):
            return self.unknown("delivery", start)
        delivery, reports = entry.delivery, self.queries.reports(matches[0])
        # An entry keeps only the changes from the last time that its file was judged. For a closed
        # entry, add the earlier reports, so that the page still shows why the file was held.
        changes = _first_of_each([*([] if entry.is_open else reports.values()), entry.changes])
        is_remembered = self.queries.entry(matches[0]) is not None
        causes, _ = self.queries.causes(_FIRST_FEW, key=cause_key(entry))
        found = self.mappings.latest.of(delivery.carrier)
        later = self.queries.later_entries(entry)
        context = {
            "entry": entry,
            "is_remembered": is_remembered,
            "original": self.queries.known_entry(delivery.duplicate_of or ""),
            "later_files": self.queries.later_files(delivery) if entry.is_open else [],
            "next_steps": advice.next_steps(entry, later) if is_remembered else [],
            "cause": causes[0].cause if causes and entry.is_open else None,
            "changes": changes,
            "lines": _mapping_lines(changes, found),
            "earlier": list(dict.fromkeys(name for change in changes for name in change.earlier)),
            "found": found,
            "history": self._history(entry, reports),
        }
        return Page("delivery", context)

    def search(self, given: Parameters) -> Page:
        text, carrier, cause = given.get("q", "").strip(), given.get("carrier"), given.get("cause")
        (number, wanted), mark = _paging(given), given.get("mark")
        files = self.queries.files(slice(wanted.start, wanted.stop + 1), carrier, text, cause, mark)
        shows_waiting = text and not (cause or mark) and number == 1
        waiting = self.queries.waiting_files(text, carrier, _PAGE + 1) if shows_waiting else []
        names = sorted(self._carriers()[0]) if text else []
        context = {
            "text": text,
            "of_carrier": carrier,
            "causes": self.queries.causes(_FIRST_FEW, carrier, cause)[0] if cause else [],
            "mark": self.queries.mark(carrier, mark) if carrier and mark else None,
            "carriers": [name for name in names if text.casefold() in name.casefold()][:_PAGE],
            "files": files[:_PAGE],
            "waiting_files": waiting[:_PAGE],
            "more_wait": len(waiting) > _PAGE,
        }
        return Page("search", context | {"number": number, "has_more": len(files) > _PAGE})

    def causes(self, given: Parameters) -> Page:
        number, wanted = _paging(given)
        context = self._causes(wanted, given.get("carrier"))
        has_more = context["cause_count"] > wanted.stop
        return Page("causes", context | {"number": number, "has_more": has_more})

    def unknown(self, kind: str, name: str) -> Page:
        is_sure = self.follower.is_current or kind == "page"
        context = {"kind": kind, "name": name, "is_sure": is_sure}
        return Page("unknown", context, 404 if is_sure else 503)

    def _carriers(self) -> tuple[dict[str, CarrierRow], list[str]]:
        """The carriers, and the bases: mappings that others extend, and that have had no file."""
        registry, known = self.mappings.latest, self.queries.carriers()
        unused = (name for name in registry.carriers.bases if name not in known)
        bases = sorted(name for name in unused if not self.queries.files(slice(0, 1), name))
        return {name: CarrierRow(name) for name in registry.names.difference(bases)} | known, bases

    def _trouble(self, carrier: CarrierRow) -> str | None:
        """What is wrong with the carrier: `broken`, `unmapped`, `silent`, or None."""
        registry, last = self.mappings.latest, carrier.last_file_at
        if carrier.id in registry.carriers.broken:
            return "broken"
        if not (registry.problem or carrier.id in registry.carriers.mappings):
            return "unmapped"
        is_silent = last and self.clock.now() - last > SILENCE and not carrier.has_waiting_files
        return "silent" if is_silent and self.follower.is_current else None

    def _in_use(self, carrier: str, stored: Iterable[str]) -> dict[str, CarrierMapping | None]:
        """The formats in `stored` whose baselines the service still uses, each with its mapping."""
        mapping = self.mappings.latest.of(carrier).mapping
        if mapping is None:
            return dict.fromkeys(stored)
        names = {
            baseline_name(carrier, mapping, m.format, self.queries): m for m in mapping.each_format
        }
        used = {name.partition("/")[2]: own for name, own in names.items()}
        return {form: used[form] for form in stored if form in used}

    def _baselines(self, carrier: str, causes: list[CauseRow]) -> list[BaselineView]:
        stored, views = self.queries.learning(carrier)[carrier], []
        in_use = self._in_use(carrier, stored)
        holds = [c for row in causes for c in row.cause.first.changes if c.action == "hold"]
        for form in sorted(stored, key=lambda form: form not in in_use):
            baseline, mapping = self.queries.baseline(f"{carrier}/{form}"), in_use.get(form)
            # A change names its format only if the carrier has several.
            names = (None, mapping.format if mapping else form)
            own = (change for change in holds if form in in_use and change.format in names)
            holding = {change.path: change.kind.value for change in own}
            unfolded = {above for path in holding for above in lineage(path)}
            found = trees(baseline, mapping)
            views.append(BaselineView(form, baseline, form not in in_use, found, holding, unfolded))
        return views

    def _history(self, entry: Entry, reports: dict[datetime, list[Change]]) -> list[Event]:
        own = entry.delivery
        outcomes = self.queries.outcomes(own.delivery_id, MOST_OUTCOMES)
        accepted = {each.decision: marks.accepted_in_words(each) for each in entry.acceptances}
        events = []
        # Include the entry's own outcome, since the deliveries topic may have deleted it.
        for each in {(each.decided_at, each.origin): each for each in (own, *outcomes)}.values():
            decision, named = each.decision, None
            lines = accepted.pop(decision, []) if decision else []
            if changes := reports.get(each.decided_at):
                lines += marks.listed([f"Reported {c.kind}: {c.path}" for c in changes])
            if decision and decision.action == "accept":
                row = self.queries.mark(own.carrier or "", marks.of_decision(decision).key)
                named = row.id if row and row.id != own.delivery_id else None
            events.append(Event(each.decided_at, each, decision, lines, named))
        # Accepting a published file's warnings gives it no new outcome.
        events += (Event(each.at, None, each, lines) for each, lines in accepted.items())
        return sorted(events, key=lambda event: event.at)

    def _causes(self, wanted: slice, carrier: str | None) -> dict[str, Any]:
        """Each cause, with its likeliest command if it has any."""
        rows, count = self.queries.causes(wanted, carrier)
        causes = []
        for row in rows:
            first = row.cause.first
            if row.cause.files > 1:
                steps = advice.steps_for_all(row.cause)
            else:
                steps = advice.next_steps(first, self.queries.later_entries(first))
            causes.append((row, steps[:1]))
        return {"causes": causes, "cause_count": count, "of_carrier": carrier}

    def _work(self, carrier: str | None) -> dict[str, Any]:
        """The files that wait for a person, and the work that waits for the service."""
        backlog = self.follower.backlog
        set_aside = self.queries.set_aside(carrier)
        piles = backlog.piles(set_aside, carrier) if backlog else []
        waiting = backlog and backlog.waiting_in_words(piles, self.clock.now())
        return self._causes(_FIRST_FEW, carrier) | {"set_aside": set_aside, "waiting": waiting}


def _paging(given: Parameters) -> tuple[int, slice]:
    text = given.get("page", "")
    number = max(1, int(text)) if text.isdecimal() and len(text) < 10 else 1
    return number, slice((number - 1) * _PAGE, number * _PAGE)


def _first_of_each(reports: Iterable[Iterable[Change]]) -> list[Change]:
    """Merge the reports. Each subject keeps all its changes from the first report that has it."""
    found: list[Change] = []
    for changes in reports:
        known = {change.subject for change in found}
        found += [change for change in changes if change.subject not in known]
    return found


def _mapping_lines(changes: list[Change], found: MappingLookup) -> dict[str, list[str]]:
    """For each mapping line that a change names, the XPaths that the line's key has today."""
    formats = found.mapping.each_format if found.mapping else ()
    lines = {}
    for change in changes:
        paths = [p for each in formats if change.format in (None, each.format) for p in each.paths]
        for line in change.mapping_lines:
            place, _, key = line.partition(": ")
            own = [path for path in paths if f"{path.key}.".startswith(f"{key}.")]
            # An old change may not name its format, so prefer the XPaths from the line's own
            # mapping file.
            in_file = [path for path in own if place.startswith(f"{path.file}:")]
            lines[line] = list(dict.fromkeys(path.xpath for path in in_file or own))
    return lines
