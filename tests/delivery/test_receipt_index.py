from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import RECORDS_PER_PAGE, PageWriter
from freightfeed.limits import MIB

NOW = datetime(2026, 3, 4, tzinfo=UTC)
A, B, C = (bytes([number]) * 16 for number in range(3))


def pages(*fingerprints, at=NOW, invoice_id=lambda: "1"):
    written = []
    writer = PageWriter(written.append, at, carrier="DEMO")
    for number, fingerprint in enumerate(fingerprints):
        record = [number], [f"place.{number}"], [invoice_id()], [None], [True]
        writer.add(record, [(fingerprint, number)])
    writer.flush()
    return written


@pytest.fixture
def index():
    with closing(ReceiptIndex(None)) as made:
        yield made


def test_a_roll_back_undoes_all_that_was_staged(index):
    index.add("old", pages(A, B))
    index.commit()
    index.remove("old")
    index.add("old", pages(B))
    index.add("new", pages(C, A))
    assert index.first_records([A, B, C]) == {A: "new-1", B: "old-0", C: "new-0"}
    index.roll_back()
    assert index.first_records([A, B, C]) == {A: "old-0", B: "old-1"}
    assert list(index.staged()) == []


def test_the_staged_messages_restore_the_same_receipts_and_delete_pages_that_are_left_over(index):
    many = [number.to_bytes(16) for number in range(10, 10 + 2 * RECORDS_PER_PAGE)]
    with closing(ReceiptIndex(None)) as restored:
        for fingerprints in (many, [many[-1], B]):
            index.remove("a")
            index.add("a", pages(*fingerprints))
            for key, value in index.staged():
                restored.restore(key, value)
            index.commit()
            expected = {each: f"a-{number}" for number, each in enumerate(fingerprints)}
            assert restored.first_records([*many, B]) == expected


@pytest.mark.parametrize("seed", range(5))
def test_any_series_of_changes_leaves_what_a_dictionary_would_have(index, seed):
    """The messages of the commits are restored too, as by the partition's next owner."""
    random, committed, now, topic = Random(seed), {}, {}, []
    for step in range(3000):
        delivery, choice = f"d{random.randrange(400)}", random.random()
        if choice < 0.9:
            if now.pop(delivery, None):
                index.remove(delivery)
            if choice < 0.7:
                now[delivery] = step.to_bytes(16)
                index.add(delivery, pages(now[delivery]))
        elif choice < 0.93:
            topic += index.staged()
            index.commit()
            committed = dict(now)
        elif choice < 0.95:
            index.roll_back()
            now = dict(committed)
        elif delivery in now:
            assert index.first_records([now[delivery]]) == {now[delivery]: f"{delivery}-0"}
    index.roll_back()
    with closing(ReceiptIndex(None)) as restored:
        for key, value in topic:
            restored.restore(key, value)
        for each in (index, restored):
            found = each.first_records([step.to_bytes(16) for step in range(3000)])
            assert found == {own: f"{delivery}-0" for delivery, own in committed.items()}


def test_receipts_expire(index):
    index.add("old", pages(A, at=NOW - timedelta(days=1)))
    index.add("new", pages(B))
    index.commit()
    index.expire(NOW, 10)
    assert list(index.staged()) == [("receipts/old/0", None)]
    assert index.first_records([A, B]) == {B: "new-0"}


@pytest.mark.parametrize("length", [64, 1000])
def test_a_page_fits_the_smallest_message_whatever_its_invoices_numbers_are(length):
    random = Random(0)

    def number():
        return "".join(chr(random.randrange(0x10000, 0x10FFFF)) for _ in range(length))

    fingerprints = (random.randbytes(16) for _ in range(RECORDS_PER_PAGE))
    assert max(map(len, pages(*fingerprints, invoice_id=number))) < MIB
