from decimal import Decimal
from types import SimpleNamespace

from freightfeed.delivery.commands.dry_run import DryRunOutcome, DryRunReport
from freightfeed.delivery.commands.replay_impact import Impact
from freightfeed.record.invoice import INVOICE, LINE_ITEMS


def blank(group):
    return dict.fromkeys(group.fields) | {name: [] for name in group.groups}


def invoice(total="1", currency="USD", charges=(), **more):
    lines = [blank(LINE_ITEMS) | {"amount": Decimal(amount)} for amount in charges]
    own = {"total_amount": Decimal(total), "currency": currency, "line_items": lines}
    return blank(INVOICE) | own | {"record_id": "d-0", "carrier": "A", "flags": []} | more


def test_totals_are_exact_and_no_two_currencies_are_added():
    impact = Impact()
    for _ in range(3):
        impact.take(invoice("0.1"), invoice("999999999999.000001"))
    impact.take(invoice("7"), invoice("7", "EUR"))
    impact.take(None, invoice("2", None))
    impact.take(invoice("3", None, carrier="B"), None)
    assert {unit: (str(s.before), str(s.after)) for unit, s in impact.totals.items()} == {
        ("USD", None): ("7.3", "2999999999997.000003"),
        ("EUR", None): ("0", "7"),
        (None, "A"): ("0", "2"),
        (None, "B"): ("3", "0"),
    }


def test_a_field_counts_records_and_keeps_few_examples():
    impact = Impact()
    for _ in range(50):
        impact.take(invoice(charges="123"), invoice(charges="156"))
    impact.take(invoice(charges="12"), invoice(charges="312"))
    assert {name: tally.count for name, tally in impact.fields.items()} == {
        "line_items.amount": 50,
        "line_items (count)": 1,
    }
    examples = impact.fields["line_items.amount"].examples
    assert [e["place"] for e in examples] == ["line_items[1].amount"] * 3


def test_a_new_flag_is_a_change_and_a_new_reading_is_none():
    impact = Impact()
    impact.take(invoice(ingested_at=1), invoice(ingested_at=2))
    impact.take(invoice(), invoice(flags=[{"field": "line_items[4].code", "code": "missing"}]))
    assert (impact.unchanged, impact.changed) == (1, 1)
    assert impact.flags_gained == {"line_items.code:missing": 1}


def test_a_report_counts_all_files_and_names_only_the_first():
    report = DryRunReport()
    for number in range(150):
        report.note(DryRunOutcome.HELD, SimpleNamespace(delivery_id=str(number), uri="a.xml"))
    assert (
        report.files[DryRunOutcome.HELD].count,
        len(report.files[DryRunOutcome.HELD].examples),
    ) == (150, 100)
