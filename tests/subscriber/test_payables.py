"""What is owed, whatever the order in which the records are added."""

import sqlite3
from datetime import date
from decimal import Decimal
from random import Random

import pytest

from freightfeed.subscriber import ConfigError, Payables, Status
from tests.subscriber.records import (
    as_0_1_0,
    as_0_2_0,
    flag,
    record,
    repeat,
    replayed,
    withdrawn,
)

BILL = record(1, "A", 100)
CORRECTED = record(2, "A", 110, "replacement")
CANCELLED = record(2, "A", 100, "cancellation", flags=[flag("record", "not_payable")])
UNBALANCED = [flag("total_amount", "unbalanced")]
LAST_YEAR = record(0, "A", 70, bill_date=date(2025, 3, 2))
ADDED = record(2, "A", 25, "supplement")
DEBIT = record(2, "S", 25, "supplement", refers_to="A")
UUID = "5fb2822e-396d-4725-8521-cdc4bdd20ccf"


def documents(records):
    with Payables() as payables:
        payables.add_all(records)
        return list(payables.documents())


def owed(records):
    """By the sequence of each document's record: its amount, or why it needs review."""
    found = documents(records)
    assert all((each.payable_amount is None) == bool(each.needs_review) for each in found)
    return {int(d.record_id[1:-2]): d.needs_review or d.payable_amount for d in found}


PAYABLE = {
    "an original": ([BILL], {1: 100}),
    "the amount due comes before the total": ([BILL | {"amount_due": Decimal(60)}], {1: 60}),
    "a flag on another field": ([BILL | {"flags": [flag("weight_lbs", "missing")]}], {1: 100}),
    "the later of two replacements": (
        [BILL, CORRECTED, record(3, "A", 120, "replacement")],
        {3: 120},
    ),
    "a replay does not make a correction the later one": (
        [BILL, CORRECTED, record(3, "A", 120, "replacement"), replayed(CORRECTED)],
        {3: 120},
    ),
    "a correction that came before its bill": ([record(3, "A", 100), CORRECTED], {2: 110}),
    "the same number and total a year later": (
        [BILL, LAST_YEAR | {"total_amount": Decimal(100), "amount_due": None}],
        {0: 100, 1: 100},
    ),
    "a cancellation": ([BILL, CANCELLED], {}),
    "a negative cancellation": ([BILL, record(2, "A", -100, "cancellation")], {}),
    "a cancellation without a total": ([BILL, record(2, "A", None, "cancellation")], {}),
    "a replacement after a cancellation": (
        [BILL, CANCELLED, record(3, "A", 90, "replacement")],
        {3: 90},
    ),
    "supplements": (
        [BILL, record(2, "A", 25, "supplement"), record(3, "A", -5, "supplement")],
        {1: 100, 2: 25, 3: -5},
    ),
    "a replacement voids only the earlier supplements": (
        [
            BILL,
            record(2, "A", 25, "supplement"),
            record(3, "A", 130, "replacement"),
            record(4, "A", 7, "supplement"),
        ],
        {3: 130, 4: 7},
    ),
    "a supplement with its own number outlives its bill": (
        [BILL, record(2, "S", 25, "supplement", refers_to="A"), record(3, "A", 0, "cancellation")],
        {2: 25},
    ),
    "and can be cancelled alone": (
        [BILL, record(2, "S", 25, "supplement", refers_to="A"), record(3, "S", 0, "cancellation")],
        {1: 100},
    ),
    "supplements of one amount with different numbers": (
        [BILL, DEBIT, record(3, "T", 25, "supplement", refers_to="A")],
        {1: 100, 2: 25, 3: 25},
    ),
    "supplements of one amount for one number in two years": (
        [LAST_YEAR, BILL, ADDED, record(3, "A", 25, "supplement", bill_date=date(2025, 4, 1))],
        {0: 70, 1: 100, 2: 25, 3: 25},
    ),
    "a supplement's own number is used again the next year": (
        [
            LAST_YEAR,
            record(1, "B", 100),
            DEBIT | {"bill_date": date(2025, 4, 1)},
            record(3, "S", 25, "supplement", refers_to="B"),
            record(4, "B", 0, "cancellation"),
        ],
        {0: 70, 2: 25, 3: 25},
    ),
    "a supplement with the number of an unrelated invoice": (
        [record(0, "S", 70), BILL, DEBIT, record(3, "A", 0, "cancellation")],
        {0: 70, 2: 25},
    ),
    "a replacement that is resent with another detail": (
        [BILL, CORRECTED, record(3, "A", 110, "replacement")],
        {3: 110},
    ),
    "a repeat of a supplement": ([BILL, ADDED, repeat(3, ADDED)], {1: 100, 2: 25}),
    "a repaired supplement": (
        [BILL, ADDED | {"flags": UNBALANCED}, record(3, "A", 25, "supplement")],
        {1: 100, 3: 25},
    ),
    "a replacement settles a supplement that came twice": (
        [BILL, ADDED, record(3, "A", 25, "supplement"), record(4, "A", 125, "replacement")],
        {4: 125},
    ),
    "a chain of replacements with new numbers": (
        [
            BILL,
            record(2, "B", 110, "replacement", refers_to="A"),
            record(3, "C", 120, "replacement", refers_to="B"),
        ],
        {3: 120},
    ),
    "one replacement for two bills": (
        [BILL, record(2, "B", 50), record(3, "C", 140, "replacement", refers_to="AB")],
        {3: 140},
    ),
    "a replacement whose own number came as an original": (
        [BILL, record(2, "B", 110), record(3, "B", 110, "replacement", refers_to="A")],
        {3: 110},
    ),
    "a reference names the same seller's bill": (
        [
            record(1, "A", 100, seller="DE1"),
            record(2, "A", 700, seller="DE2"),
            record(3, "B", 110, "replacement", seller="DE1", refers_to="A"),
        ],
        {2: 700, 3: 110},
    ),
    "a credit note with an invoice's number": (
        [BILL, record(2, "A", -20), record(3, "A", 110, "replacement")],
        {2: -20, 3: 110},
    ),
    "a cancellation of that credit note": (
        [BILL, record(2, "A", -20), record(3, "A", -20, "cancellation")],
        {1: 100},
    ),
    "a credit note for a bill that was not seen": ([record(1, "C", -9, refers_to="A")], {1: -9}),
    "a number that starts again each year": ([LAST_YEAR, BILL, CORRECTED], {0: 70, 2: 110}),
    "a reference with last year's date": (
        [LAST_YEAR, BILL, record(2, "B", 75, "replacement", refers_to=[("A", date(2025, 3, 2))])],
        {1: 100, 2: 75},
    ),
    "documents that bill nothing": (
        [record(n, "A", 100, p) for n, p in enumerate(("copy", "reminder", "test", "pro_forma"))],
        {},
    ),
    "a repeat": ([BILL, repeat(2, BILL)], {1: 100}),
    "a file that repeats the bill and its replacement": (
        [BILL, CORRECTED, repeat(3, BILL), repeat(4, CORRECTED)],
        {2: 110},
    ),
    "a replay that changes the number": ([BILL, replayed(BILL, invoice_id="B")], {1: 100}),
    "a withdrawal": ([BILL, withdrawn(BILL)], {}),
    "a withdrawn correction": ([BILL, CORRECTED, withdrawn(CORRECTED)], {1: 100}),
    "a repaired record": ([BILL | {"flags": UNBALANCED}, record(2, "A", 100)], {2: 100}),
    "a replaced record that was flagged": ([BILL | {"flags": UNBALANCED}, CORRECTED], {2: 110}),
    "later pages": (
        [BILL, record(2, "A", None, None, flags=[flag("record", "continued")])],
        {1: 100},
    ),
    "0.2.0's spelling of the tax id": (
        [
            as_0_2_0(record(1, "A", 100, seller="de 1.2")),
            record(2, "A", 110, "replacement", seller="DE12"),
        ],
        {2: 110},
    ),
    "0.2.0's tax id in a key that now has none": (
        [as_0_2_0(record(1, "A", 100, seller="12-345")), CORRECTED],
        {2: 110},
    ),
    "0.2.0's UUID in capitals": (
        [
            as_0_2_0(BILL, document_key=UUID.upper()),
            record(2, "B", 110, "replacement", refers_to=[UUID], document_key="other"),
        ],
        {2: 110},
    ),
    "a bill of 0.1.0": ([as_0_1_0(BILL), record(2, "A", 9, "replacement", seller="DE1")], {2: 9}),
    "a correction of 0.2.0 that this release replays": (
        [
            *map(as_0_2_0, (BILL, CORRECTED, record(3, "A", 120, "replacement"))),
            replayed(CORRECTED),
        ],
        {3: 120},
    ),
    "a correction of 0.2.0 and a later one": (
        [BILL, as_0_2_0(CORRECTED), record(3, "A", 120, "replacement")],
        {3: 120},
    ),
    "a correction of 0.2.0 that 0.2.0 replayed": (
        map(as_0_2_0, (BILL, CORRECTED, record(3, "A", 120, "replacement"), replayed(CORRECTED))),
        {3: 120},
    ),
}
IN_DOUBT = {
    "two originals": ([BILL, record(2, "A", 120)], [1, 2], "same key and year"),
    "two originals and a correction": ([BILL, record(3, "A", 1), CORRECTED], [1, 2, 3], ""),
    "a replacement without its bill": ([CORRECTED], [2], "has not been seen"),
    "a cancellation without its bill": ([CANCELLED], [2], "has not been seen"),
    "a supplement without its bill": ([record(2, "A", 5, "supplement")], [2], "not been seen"),
    "no number": ([record(1, None, 100)], [1], "no invoice number"),
    "no total": ([record(1, "A", None)], [1], "no total"),
    "a flagged total": ([BILL | {"flags": UNBALANCED}], [1], "total_amount is flagged"),
    "a flagged amount due": (
        [BILL | {"flags": [flag("amount_due", "ambiguous")]}],
        [1],
        "amount_due is flagged",
    ),
    "a flagged replacement": ([BILL, CORRECTED | {"flags": UNBALANCED}], [2], "flagged"),
    "a repeat of a replaced bill": ([BILL, CORRECTED, repeat(3, BILL)], [2], "since replaced"),
    "a resent cancellation without a total, after a replacement": (
        [
            BILL,
            record(2, "A", None, "cancellation"),
            record(3, "A", 120, "replacement"),
            record(4, "A", None, "cancellation"),
        ],
        [3],
        "since replaced",
    ),
    "a bill that is printed again in January": (
        [
            record(1, "A", 100, bill_date=date(2026, 12, 30)),
            record(2, "A", 100, bill_date=date(2027, 1, 4)),
        ],
        [1, 2],
        "same key and total",
    ),
    **{
        f"a replacement that is resent with another detail after a {purpose}": (
            [BILL, CORRECTED, record(3, "A", 25, purpose), record(4, "A", 110, "replacement")],
            [4],
            "since corrected",
        )
        for purpose in ("replacement", "cancellation", "supplement")
    },
    "a repeat of a cancelled bill": ([BILL, CANCELLED, repeat(3, BILL)], [3], "since cancelled"),
    "repeats of a withdrawn bill": (
        [BILL, withdrawn(BILL), repeat(2, BILL), repeat(3, BILL)],
        [3],
        "since withdrawn",
    ),
    "an unknown purpose": (
        [BILL, record(2, "A", 110, None, flags=[flag("purpose", "unknown_code")])],
        [1, 2],
        "purpose",
    ),
    "a correction of 0.1.0": (
        [BILL, as_0_1_0(CORRECTED | {"document_type": "correction"})],
        [1, 2],
        "purpose",
    ),
    "a supplement to a cancelled bill": (
        [BILL, CANCELLED, record(3, "A", 5, "supplement")],
        [3],
        "was cancelled",
    ),
    "a correction that names no seller": (
        [record(0, "A", 1, seller="DE1"), record(1, "A", 2, seller="DE2"), CORRECTED],
        [0, 1, 2],
        "several bills",
    ),
    "a correction of half of a replacement": (
        [
            BILL,
            record(2, "B", 50),
            record(3, "C", 140, "replacement", refers_to="AB"),
            record(4, "A", 0, "cancellation"),
        ],
        [3, 4],
        "only one of them is corrected",
    ),
    "an old correction, and a replayed one that arrived before the old one was read": (
        [BILL, replayed(CORRECTED), as_0_2_0(record(3, "A", 120, "replacement"))],
        [2, 3],
        "order",
    ),
    "old corrections of which one is known only from a replay": (
        map(as_0_2_0, (BILL, replayed(CORRECTED), record(3, "A", 120, "replacement"))),
        [2, 3],
        "order",
    ),
}
PAYABLE, IN_DOUBT = (
    {name: (list(records), *rest) for name, (records, *rest) in cases.items()}
    for cases in (PAYABLE, IN_DOUBT)
)


@pytest.mark.parametrize("name", PAYABLE)
def test_what_is_payable(name):
    records, expected = PAYABLE[name]
    assert owed(records) == owed(records[::-1] * 2) == expected


@pytest.mark.parametrize("name", IN_DOUBT)
def test_what_needs_review_has_no_amount(name):
    records, sequences, reason = IN_DOUBT[name]
    found = owed(records)
    assert found == owed(records[::-1] * 2)
    assert sorted(found) == sequences
    assert all(isinstance(why, str) and reason in why for why in found.values())


def charges(*codes):
    return {"line_items": [{"code": code, "accessorial": kind} for code, kind in codes]}


def test_supplements_of_one_amount_for_different_services_are_both_paid():
    liftgate = ADDED | charges(("LFT", "liftgate"))
    residential = record(3, "A", 25, "supplement") | charges((None, "residential"))
    assert owed([BILL, liftgate, residential]) == {1: 100, 2: 25, 3: 25}


TWICE = "it may be one supplement that was sent twice"
BOTH = {1: 100, 2: TWICE, 3: TWICE}
AGAIN = record(3, "A", 25, "supplement")
RESENT = {
    "with a detail that is not compared": ([ADDED, AGAIN], BOTH),
    "by 0.2.0": ([as_0_2_0(ADDED), as_0_2_0(AGAIN)], BOTH),
    "after an upgrade": ([as_0_2_0(ADDED), AGAIN], BOTH),
    "with another date": ([ADDED, AGAIN | {"bill_date": date(2026, 4, 9)}], BOTH),
    "without its currency": ([ADDED, AGAIN | {"currency": None}], BOTH),
    "with only an amount due": (
        [ADDED, AGAIN | {"total_amount": None, "amount_due": Decimal(25)}],
        BOTH,
    ),
    "with another code for the same accessorial": (
        [ADDED | charges(("LFT", "liftgate")), AGAIN | charges(("L7", "liftgate"))],
        BOTH,
    ),
    "with a charge that has lost its code": (
        [ADDED | charges(("A", None)), AGAIN | charges(("B", None), (None, None))],
        BOTH,
    ),
    "with a reference": ([ADDED, record(3, "A", 25, "supplement", refers_to="A")], BOTH),
    "beside another supplement": (
        [ADDED, AGAIN, record(4, "A", 7, "supplement")],
        BOTH | {4: 7},
    ),
    "after a replacement that includes it": (
        [ADDED, record(3, "A", 125, "replacement"), record(4, "A", 25, "supplement")],
        {3: 125, 4: TWICE},
    ),
    "with its own number": ([DEBIT, record(3, "S", 25, "supplement", refers_to="A")], BOTH),
    "with its own number and another amount": (
        [DEBIT, record(3, "S", 26, "supplement", refers_to="A")],
        BOTH,
    ),
    "with its own number and no reference": ([DEBIT, record(3, "S", 26, "supplement")], BOTH),
    "with its own number, for another bill": (
        [DEBIT, record(3, "S", 25, "supplement", refers_to="B"), record(0, "B", 70)],
        BOTH | {0: 70},
    ),
    "with its own number, after it was cancelled": (
        [DEBIT, record(3, "S", 0, "cancellation"), record(4, "S", 25, "supplement", refers_to="A")],
        {1: 100, 4: TWICE},
    ),
    "as another type of document": (
        [
            record(2, "S", -25, "supplement", refers_to="A"),
            record(3, "S", -25, "supplement", refers_to="A", document_type="correction"),
        ],
        BOTH,
    ),
    "after it was read as an original": (
        [record(0, "S", 25), DEBIT],
        {0: 25, 1: 100, 2: TWICE},
    ),
}


@pytest.mark.parametrize("name", RESENT)
def test_a_supplement_that_is_sent_again_is_not_paid_twice(name):
    records, expected = RESENT[name]
    assert owed([BILL, *records]) == owed([*records[::-1], BILL]) == expected


def test_thousands_of_originals_with_one_number_are_told_apart_by_their_sellers():
    alike = [record(n, "1", 5, seller="DE1") for n in range(10_000)]
    apart = [record(10_000 + n, "1", 5, seller=f"FR{n}") for n in range(10_000)]
    amounts = [each.payable_amount for each in documents(alike + apart)]
    assert amounts == [None] * 10_000 + [5] * 10_000


def history(random):
    """A carrier's documents with few numbers, so that they meet in every way."""
    records = []
    for sequence in range(random.randint(5, 30)):
        purposes = ["original"] * 2 + ["replacement", "supplement", "cancellation", "copy"]
        new = record(
            sequence,
            random.choice([*"ABCDEFGH", None]),
            random.choice([100, 110, 120, -20, None]),
            random.choice(purposes),
            seller=random.choice(["DE1", "DE1", "DE2", None]),
            refers_to=random.sample("ABCDEFGH", random.choice([0, 0, 1, 2])),
            bill_date=date(random.choice([2025, 2026, 2026]), 3, 2),
            flags=UNBALANCED * (random.random() < 0.1),
            carrier=random.choice(["ACME"] * 5 + ["EURO"]),
        )
        if records and random.random() < 0.2:
            new = repeat(sequence, random.choice(records))
        records.append(random.choice([dict] * 6 + [as_0_2_0, as_0_1_0])(new))
        if random.random() < 0.2:
            records.append(random.choice([withdrawn, replayed])(new))
        elif random.random() < 0.1:
            records.append(replayed(new, invoice_id="H", document_key="H"))
    return records


@pytest.mark.parametrize("seed", range(200))
def test_order_and_repetition_change_nothing(seed):
    random = Random(seed)
    records = history(random)
    shuffled = records + random.choices(records, k=len(records))
    random.shuffle(shuffled)
    expected = documents(records)
    with Payables() as payables:
        for each in shuffled:
            payables.add(each)
        assert list(payables.documents()) == expected
        listed = {each.record_id for each in expected}
        for record_id in {each["record_id"] for each in records}:
            status, _ = payables.status_of(record_id)
            assert (status in (Status.PAYABLE, Status.NEEDS_REVIEW)) == (record_id in listed)


def test_each_record_has_a_status():
    flagged, copy = record(0, "A", 100, flags=UNBALANCED), repeat(3, CORRECTED)
    other, cancellation = record(4, "B", 5), record(5, "B", 5, "cancellation")
    with Payables() as payables:
        payables.add_all([flagged, BILL, CORRECTED, copy, other, cancellation])
        assert [payables.status_of(f"d{n}-0")[0] for n in range(6)] == [
            *("superseded", "replaced", "payable", "repeat", "cancelled", "not_payable")
        ]
        with pytest.raises(KeyError):
            payables.status_of("d9-0")


def test_carriers_and_currencies_are_kept_apart():
    others = [record(2, "A", 7, carrier="EURO", currency="EUR"), record(3, "B", 1, currency=None)]
    with Payables() as payables:
        payables.add_all([BILL, *others, record(4, None, 9)])
        assert payables.totals() == {("ACME", "USD"): 100, ("ACME", None): 1, ("EURO", "EUR"): 7}
        assert [each.payable_amount for each in payables.documents("EURO")] == [7]


def test_what_was_added_is_in_the_file_without_closing_it(tmp_path):
    with Payables(tmp_path / "owed.db") as first:
        first.add(BILL)
        with Payables(tmp_path / "owed.db") as second:
            second.add(CORRECTED)
        assert first.totals() == {("ACME", "USD"): 110}


def test_a_file_of_a_later_release_is_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "owed.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(ConfigError, match="later release"):
        Payables(tmp_path / "owed.db")
