"""What a dry run found, as JSON and as text."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import date
from decimal import Decimal
from typing import Any

from freightfeed.cli.terminal import plain, show, show_table
from freightfeed.delivery.commands.dry_run import DryRunOutcome, DryRunReport
from freightfeed.delivery.commands.replay_impact import Impact, Tally, Unit
from freightfeed.delivery.explaining.wording import counted
from freightfeed.json_form import as_json, as_text

_IN_WORDS = {
    DryRunOutcome.REPUBLISHED: "would be published again",
    DryRunOutcome.PUBLISHED: "would be published for the first time",
    DryRunOutcome.CLOSED: "would be closed without publishing",
    DryRunOutcome.HELD: "would be held",
    DryRunOutcome.REFUSED: "would be refused",
    DryRunOutcome.UNREADABLE: "cannot be read",
    DryRunOutcome.EXPIRED: "cannot be compared, since records have expired from the invoices topic",
}
_COMPARED = (DryRunOutcome.REPUBLISHED, DryRunOutcome.PUBLISHED)
_MOST_FILES_SHOWN, _WIDEST_VALUE = 10, 60


def show_diff(report: DryRunReport, as_data: bool) -> None:
    return show(as_json(_as_data(report), indent=2)) if as_data else _show_report(report)


def _as_data(report: DryRunReport) -> dict[str, Any]:
    impact, held = report.published, report.held
    return {
        "files": {
            outcome.value: asdict(report.files.get(outcome, Tally())) for outcome in DryRunOutcome
        },
        "records": {
            "unchanged": impact.unchanged,
            "changed": impact.changed,
            "added": asdict(impact.added),
            "withdrawn": asdict(impact.withdrawn),
        },
        "fields": {name: asdict(tally) for name, tally in _fields(impact)},
        "flags": {"gained": impact.flags_gained, "lost": impact.flags_lost},
        "totals": [
            unit._asdict() | asdict(total) | {"change": total.after - total.before}
            for unit, total in sorted(impact.totals.items(), key=lambda item: _name(item[0]))
        ],
        "held": {
            "records": held.added.count,
            "flags": held.flags_gained,
            "totals": [unit._asdict() | {"total": t.after} for unit, t in held.totals.items()],
        },
    }


def _show_report(report: DryRunReport) -> None:
    for outcome in (each for each in DryRunOutcome if each in report.files):
        files, ending = report.files[outcome], "." if outcome in _COMPARED else ":"
        show(f"{counted(files.count, 'file')} {_IN_WORDS[outcome]}{ending}")
        if outcome not in _COMPARED:
            for file in files.examples[:_MOST_FILES_SHOWN]:
                show(plain(f"  {file['delivery_id']}  {file['uri']}  {file['cause']}"))
            if files.count > _MOST_FILES_SHOWN:
                show(f"  and {files.count - _MOST_FILES_SHOWN:,} more")
    if any(outcome in report.files for outcome in _COMPARED):
        _show_impact(report.published)
    if report.held.added.count:
        _show_held(report.held)


def _show_impact(impact: Impact) -> None:
    show(
        f"\nRecords: {impact.changed:,} changed, {impact.added.count:,} added, "
        f"{impact.withdrawn.count:,} withdrawn, {impact.unchanged:,} unchanged."
    )
    _table(("FIELD", "RECORDS"), ((name, f"{t.count:,}") for name, t in _fields(impact)))
    changes = [
        (e["record_id"], e["invoice_id"], e["place"], _value(e["before"]), _value(e["after"]))
        for _, tally in _fields(impact)
        for e in tally.examples
    ]
    for e in impact.added.examples:
        changes.append((e["record_id"], e["invoice_id"], "(added)", "", _total(e)))
    for e in impact.withdrawn.examples:
        changes.append((e["record_id"], e["invoice_id"], "(withdrawn)", _total(e), ""))
    _table(("EXAMPLE", "INVOICE", "FIELD", "BEFORE", "AFTER"), changes)
    gained, lost = impact.flags_gained, impact.flags_lost
    _table(
        ("FLAG", "GAINED", "LOST"),
        ((flag, f"{gained[flag]:,}", f"{lost[flag]:,}") for flag in sorted(gained + lost)),
    )
    _table(
        ("CURRENCY", "TOTAL BEFORE", "TOTAL AFTER", "CHANGE"),
        sorted(
            (
                _name(unit),
                as_text(total.before),
                as_text(total.after),
                _signed(total.after - total.before),
            )
            for unit, total in impact.totals.items()
        ),
    )


def _show_held(held: Impact) -> None:
    show(f"\nThe held files have {counted(held.added.count, 'record')}, which would wait for you.")
    _table(("FLAG", "RECORDS"), ((flag, f"{n:,}") for flag, n in sorted(held.flags_gained.items())))
    totals = sorted((_name(unit), as_text(total.after)) for unit, total in held.totals.items())
    _table(("CURRENCY", "TOTAL HELD"), totals)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if listed := list(rows):
        show()
        show_table(columns, listed)


def _fields(impact: Impact) -> list[tuple[str, Tally]]:
    return sorted(impact.fields.items(), key=lambda item: (-item[1].count, item[0]))


def _name(unit: Unit) -> str:
    return unit.currency or f"none ({unit.carrier})"


def _signed(change: Decimal) -> str:
    return "+" * (change > 0) + as_text(change)


def _total(example: dict[str, Any]) -> str:
    return f"{_value(example['total_amount'])} {example['currency'] or ''}"


def _value(value: Any) -> str:
    """Text is quoted, so that its spaces show and "null" differs from null."""
    if isinstance(value, Decimal | date):
        return as_text(value)
    text = json.dumps(value, ensure_ascii=False)
    return text[:_WIDEST_VALUE] + "..." * (len(text) > _WIDEST_VALUE)
