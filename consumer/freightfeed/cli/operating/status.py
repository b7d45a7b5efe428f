"""`freightfeed status`."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

import typer

from freightfeed.api.status import (
    CarrierStatus,
    Overview,
    Related,
    entry_of,
    overview_of,
    related_to,
)
from freightfeed.cli.changes import show_changes
from freightfeed.cli.connection import connect
from freightfeed.cli.options import AsJson, BootstrapServers, TopicPrefix
from freightfeed.cli.terminal import plain, show, show_table, tell
from freightfeed.clock import iso_time
from freightfeed.delivery.explaining.advice import (
    NextStep,
    first_thing,
    first_thing_for_all,
    next_steps,
    steps_for_all,
)
from freightfeed.delivery.explaining.backlog import SetAside
from freightfeed.delivery.explaining.causes import Cause
from freightfeed.delivery.explaining.wording import (
    about_original,
    about_refusal,
    counted,
    what_happened,
    why,
)
from freightfeed.delivery.state.entries import Entry
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json


def status(
    delivery: Annotated[
        str | None,
        typer.Argument(
            metavar="DELIVERY", help="Show this delivery in full. Give its id, or the start of it."
        ),
    ] = None,
    carrier: Annotated[str | None, typer.Option(metavar="ID", help="Only this carrier.")] = None,
    files: Annotated[
        bool,
        typer.Option(
            "--files",
            help="List every held or quarantined file, instead of grouping them by cause.",
        ),
    ] = False,
    json: AsJson = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Show the replicas, waiting work, each carrier's baseline, and the files that wait for you."""
    if delivery is not None and carrier is not None:
        raise ConfigError("give a delivery or --carrier, not both")
    admin = connect(bootstrap_servers, topic_prefix)  # Not `Operator`, which is slower to import.
    if delivery is not None:
        entry = entry_of(admin, delivery)
        related = related_to(admin, entry)
        if json:
            return show(as_json(_full(entry, related), indent=2))
        return _show_entry(entry, related)
    overview = overview_of(admin, carrier)
    for warning in overview.warnings:
        tell(plain(warning))
    if json:
        return show(as_json(_as_data(overview), indent=2))
    if overview.warnings:
        return None
    backlog, causes = overview.backlog, overview.causes
    waiting = backlog.waiting_in_words(overview.piles, admin.clock.now())
    show(f"{backlog.replicas_in_words}\n{waiting}\n")
    _show_carriers(overview.carriers)
    _show_set_aside(overview.set_aside)
    if not causes:
        return show("Nothing is held or quarantined.")
    (_show_files if files else _show_causes)(causes)
    listing = "" if files else "`freightfeed status --files` lists each file.\n"
    return show(
        f"\n{listing}`freightfeed status DELIVERY` shows one in full, with what to do next."
    )


def _brief(entry: Entry) -> dict[str, Any]:
    return entry.delivery.model_dump() | {"since": entry.since}


def _full(entry: Entry, related: Related) -> dict[str, Any]:
    more = entry.model_dump(include={"changes", "accepted", "closed_by", "refused"})
    more |= {"open": entry.is_open, "later_files": list(map(_brief, related.later))}
    return _brief(entry) | more | _advice(first_thing(entry), next_steps(entry, related.later))


def _advice(advice: str | None, steps: list[NextStep]) -> dict[str, Any]:
    return {"advice": advice, "next": [step._asdict() for step in steps]}


def _as_data(overview: Overview) -> dict[str, Any]:
    unrouted, undone, set_aside = overview.piles
    waiting = {
        "not_routed": unrouted.items if overview.backlog.unrouted else None,
        "not_done": undone.items,
        "set_aside": set_aside.items,
        "oldest": overview.waiting.since,
        "exact": overview.waiting.is_exact,
    }
    causes = [
        cause.first.delivery.model_dump(include={"outcome", "reason"})
        | {"carrier": cause.carrier, "cause": cause.summary, "since": cause.first.since}
        | {"deliveries": [entry.delivery.delivery_id for entry in group]}
        | _advice(first_thing_for_all(cause), steps_for_all(cause))
        for cause, group in overview.causes.items()
    ]
    return {
        "replicas": overview.replicas,
        "waiting": waiting,
        "carriers": list(map(_carrier_as_data, overview.carriers)),
        "set_aside": list(map(asdict, overview.set_aside)),
        "held": list(map(_brief, overview.held)),
        "quarantined": list(map(_brief, overview.quarantined)),
        "causes": causes,
    }


def _carrier_as_data(carrier: CarrierStatus) -> dict[str, Any]:
    first, last = min(carrier.baselines, key=lambda b: b.format is not None), carrier.last_delivery
    return {
        "carrier": carrier.carrier,
        "baseline": {name: value for name, value in asdict(first).items() if name != "format"},
        "baselines": list(map(asdict, carrier.baselines)),
        "last_delivery": last.model_dump() if last else None,
    }


def _show_carriers(carriers: list[CarrierStatus]) -> None:
    rows = []
    for carrier, baseline in ((c, b) for c in carriers for b in c.baselines):
        last = carrier.last_delivery
        rows.append(
            (
                carrier.carrier + f" ({baseline.format})" * bool(baseline.format),
                f"v{baseline.version}, {'learning' if baseline.learning else 'learned'}",
                baseline.files,
                baseline.records,
                *((iso_time(last.arrived_at), last.outcome) if last else ("", "")),
            )
        )
    if rows:
        show_table(("CARRIER", "BASELINE", "FILES", "RECORDS", "LAST DELIVERY", "OUTCOME"), rows)
        show()


def _show_set_aside(set_aside: list[SetAside]) -> None:
    if set_aside:
        show_table(
            ("CARRIER", "SET ASIDE", "SINCE", "CAUSE", "FIRST FILE"),
            ((w.carrier, w.items, iso_time(w.since), w.waits_for, w.uri) for w in set_aside),
        )
        show("The service will process these in order, as soon as it can.\n")


def _show_causes(causes: dict[Cause, list[Entry]]) -> None:
    show_table(
        ("FIRST DELIVERY", "CARRIER", "FILES", "OUTCOME", "SINCE", "CAUSE"),
        (
            (
                cause.first.delivery.delivery_id,
                _whose(cause),
                cause.files,
                cause.first.delivery.outcome,
                iso_time(cause.first.since),
                ": ".join(filter(None, (cause.first.delivery.reason, cause.summary))),
            )
            for cause in causes
        ),
    )
    for cause in (cause for cause in causes if cause.files > 1):
        about = filter(None, (_whose(cause), cause.first.delivery.reason or "held"))
        title = f"For all {counted(cause.files, 'file')} ({plain(', '.join(about))}):"
        _show_advice(title, first_thing_for_all(cause), steps_for_all(cause))


def _whose(cause: Cause) -> str | None:
    return cause.carrier if cause.carriers == 1 else counted(cause.carriers, "carrier")


def _show_files(causes: dict[Cause, list[Entry]]) -> None:
    files = ((entry.delivery, entry.since) for group in causes.values() for entry in group)
    show_table(
        ("DELIVERY", "CARRIER", "OUTCOME", "REASON", "SINCE", "FILE"),
        (
            (d.delivery_id, d.carrier, d.outcome, d.reason or d.detail, iso_time(since), d.uri)
            for d, since in files
        ),
    )


def _show_advice(title: str, advice: str | None, steps: list[NextStep]) -> None:
    if steps:
        show(f"\n{title}")
        if advice:
            show(f"  # {advice}")
        for command, when in steps:
            show(f"  # {plain(when)}\n  {command}")


def _show_entry(entry: Entry, related: Related) -> None:
    delivery = entry.delivery
    story = (
        what_happened(entry),
        why(delivery, entry.changes),
        related.original and about_original(related.original),
        entry.refused and about_refusal(entry.refused),
    )
    show("\n".join(plain(sentence) for sentence in story if sentence) + "\n")
    facts = delivery.model_dump(exclude={"arrival", "decision"}, exclude_defaults=True)
    facts["flags"] = ", ".join(f"{count} {code}" for code, count in delivery.flags.items())
    facts["skipped_members"] = ", ".join(delivery.skipped_members)
    facts["closes"] = ", ".join(delivery.closes)
    facts["closed_by"] = entry.closed_by
    later = (each.delivery for each in related.later)
    facts["later_files"] = ", ".join(f"{each.delivery_id} ({each.outcome})" for each in later)
    for decision in filter(None, (delivery.decision, entry.accepted)):
        note = f", with the note: {decision.note}" if decision.note else ""
        facts[decision.action] = f"by {decision.by} at {iso_time(decision.at)}{note}"
    for name, value in facts.items():
        if value:
            show(f"{name:<21}{iso_time(value) if isinstance(value, datetime) else plain(value)}")
    show_changes(entry.changes)
    _show_advice("Next:", first_thing(entry), next_steps(entry, related.later))
