"""An invoice that its carrier has sent before is published as a marked repeat."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest

from freightfeed.delivery.state import scratch_table
from freightfeed.record.invoice import INVOICE
from tests.harness.batches import batch, invoices
from tests.harness.containers import zipped
from tests.harness.extraction import flags

WITHOUT_PRO = "fields: {invoice_id: InvoiceID, bill_date: BillDate, total_amount: Total}"


def republish(desk, delivery):
    assert desk.command("replay", delivery, republish=True, replay_id="r").status == "done"
    return [record["repeat_of"] for record in desk.last_records()]


def test_a_repeat_is_a_copy_that_names_the_first_record_and_keeps_its_other_values(desk):
    without_class = invoices("a").replace(b"Class>", b"Other>")
    desk.deliver("first", without_class)
    [first] = desk.last_records()
    delivery = desk.deliver("again", without_class + b"\n")
    [repeat] = desk.last_records()
    assert (first["repeat_of"], repeat["repeat_of"]) == (None, first["record_id"])
    assert (repeat["record_id"], repeat["key"]) == (f"{delivery.delivery_id}-0", first["key"])
    assert flags(repeat) == ["freight_class:missing", "record:repeat", "record:not_payable"]
    differing = {part.name for part in INVOICE.parts if first[part.name] != repeat[part.name]}
    assert (differing, repeat["purpose"]) == ({"purpose"}, "copy")
    assert (delivery.outcome, delivery.flags, delivery.flagged) == ("published", {"repeat": 1}, 0)


def test_every_later_repeat_names_the_first_record(desk):
    first = desk.deliver("1", invoices(*"ab")).delivery_id
    desk.deliver("2", invoices(*"ba"))
    third = desk.deliver("3", invoices(*"cbc")).delivery_id
    assert [r["repeat_of"] for r in desk.last_records()] == [None, f"{first}-1", f"{third}-0"]


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"<Total currency=\"USD\">", b"<Total currency=\"CAD\">"), (b"/2026", b"/2025"),
     (b"<ProNumber>", b"<ProNumber>1"), (b"</Total>", b"1</Total>")],
)  # fmt: skip
def test_an_invoice_with_a_known_number_and_other_facts_is_no_repeat(desk, old, new):
    desk.deliver("first", invoices("a"))
    changed = desk.deliver("changed", invoices("a").replace(old, new))
    if changed.outcome == "held":
        desk.command("release", changed)
    assert desk.payable() == ["a", "a"]


def test_another_carriers_invoice_is_no_repeat(desk):
    desk.carriers.mappings["OTHER"] = desk.carriers.mappings["DEMO"]
    desk.deliver("a", invoices("a"))
    assert desk.deliver("a", carrier="OTHER").flags == {}


def test_a_record_with_a_flagged_total_does_not_block_its_repair(desk):
    damaged = (
        invoices("a").replace(b"</Amount>", b"1</Amount>", 1).replace(b"<Amount>", b"<Amount>1")
    )
    assert desk.deliver("damaged", damaged).flags == {"unbalanced": 1}
    assert desk.deliver("repaired", invoices("a")).flags == {}


@pytest.mark.parametrize("element", [b"InvoiceID", b"Total"])
def test_a_record_without_its_number_or_total_is_never_a_repeat(desk, element):
    desk.deploy("required: []")
    delivery = desk.deliver("a", invoices(*"aa").replace(element, b"Other"))
    assert (delivery.outcome, delivery.repeats) == ("published", 0)


@pytest.mark.parametrize("purpose", ["supplement", "replacement"])
def test_a_correction_is_a_repeat_only_if_all_its_values_are_the_same(desk, purpose):
    desk.deploy(WITHOUT_PRO[:-1] + f", purpose: {{value: {purpose}}}}}")
    desk.deliver("first", invoices("a"))
    assert desk.deliver("other", invoices("a").replace(b"Linehaul", b"Freight")).repeats == 0
    assert desk.deliver("same", gzip.compress(invoices("a"))).repeats == 1


def test_a_record_that_was_not_payable_anyway_has_that_flag_once(desk):
    desk.deploy(WITHOUT_PRO[:-1] + ", purpose: {value: pro_forma}}")
    desk.deliver("a", invoices(*"aa"))
    assert flags(desk.last_records()[1]) == ["record:not_payable", "record:repeat"]


def test_a_member_is_skipped_and_named_if_earlier_members_have_all_its_invoices(desk):
    members = {"1.xml": "ab", "2.xml": "c", "all.xml": "cab", "some.xml": "ad"}
    delivery = desk.deliver("a", zipped({name: invoices(*own) for name, own in members.items()}))
    assert (delivery.skipped_members, delivery.skipped_member_count) == (("all.xml",), 1)
    assert [(r["invoice_id"], r["purpose"]) for r in desk.last_records()][3:] == [
        ("a", "copy"),
        ("d", "original"),
    ]
    assert (delivery.records, desk.payable()) == (5, list("abcd"))


def test_a_file_of_nothing_but_repeats_teaches_the_baseline_nothing(desk):
    desk.deliver("first", invoices(*"abc"))
    before = desk.ledger.baseline("DEMO")
    assert desk.deliver("again", invoices(*"cab")).outcome == "published"
    assert desk.ledger.baseline("DEMO") == before
    desk.deliver("more", invoices(*"abcd"))
    assert desk.ledger.baseline("DEMO").files == before.files + 1


def test_a_held_or_discarded_file_leaves_no_receipts(desk):
    desk.deliver("first", batch("first", 100))
    held = desk.deliver("held", batch("a", 100).replace(b"Class>", b"Other>"))
    assert desk.command("discard", held).status == "done"
    assert desk.deliver("again", batch("a", 100)).flags == {}


def test_a_record_is_no_repeat_of_itself(desk):
    first = desk.deliver("a", invoices(*"ab"))
    assert republish(desk, first) == [None, None]
    later = datetime.now(UTC) + timedelta(days=100)
    desk.ledger.stage(desk.ledger.expired(later, timedelta(days=90), 100))
    assert desk.deliver("a").outcome == "published"
    assert desk.deliver("renamed", invoices(*"ab") + b"\n").repeats == 2
    assert desk.payable() == ["a", "b"]


def test_a_republished_repeat_stays_one_for_as_long_as_its_first_record_stands(desk):
    first, second = desk.deliver("1", invoices(*"ab")), desk.deliver("2", invoices(*"ac"))
    desk.deploy(WITHOUT_PRO)  # Which changes every fingerprint.
    for delivery in (second, first, second):
        republish(desk, delivery)
        assert desk.payable() == list("abc")
    desk.deploy("skip_when: InvoiceID = 'a'")
    republish(desk, first)
    desk.deploy("{}")
    assert republish(desk, second) == [None, None]
    assert republish(desk, first) == [f"{second.delivery_id}-0", None]
    assert desk.payable() == list("abc")


@pytest.mark.parametrize(
    ("mapping", "old", "new"),
    [
        (WITHOUT_PRO.replace("InvoiceID", "../Header/Account"), b">a<", b">b<"),
        (WITHOUT_PRO, b"<ProNumber>", b"<ProNumber>1"),
    ],
)
def test_invoices_that_only_a_wrong_mapping_made_alike_are_paid_once_it_is_fixed(
    desk, mapping, old, new
):
    desk.deploy(mapping)
    deliveries = (
        desk.deliver("1", invoices("a")),
        desk.deliver("2", invoices("a").replace(old, new)),
    )
    assert len(desk.payable()) == 1
    desk.deploy("{}")
    for delivery in deliveries:
        republish(desk, delivery)
    assert len(desk.payable()) == 2


def test_a_republished_repeat_stays_one_when_the_first_records_receipt_has_expired(desk):
    first, second = desk.deliver("1", invoices("a")), desk.deliver("2", invoices(*"ab"))
    desk.ledger.receipts.remove(first.delivery_id)
    assert republish(desk, second) == [f"{first.delivery_id}-0", None]


def test_a_large_file_has_several_pages_and_the_same_results(desk, monkeypatch):
    monkeypatch.setattr(scratch_table, "_MOST_KEYS_IN_MEMORY", 100)
    numbers = [str(number) for number in range(2100)]
    delivery = desk.deliver("a", invoices(*numbers, "0", "2099"))
    assert (delivery.repeats, len(list(desk.ledger.receipts.pages_of(delivery.delivery_id)))) == (
        2,
        2,
    )
    desk.deploy("skip_when: InvoiceID = '5'")
    republish(desk, delivery)
    desk.deploy("{}")
    assert desk.deliver("b", invoices("5", "6", "2098")).repeats == 2
    assert desk.payable() == sorted(numbers)
