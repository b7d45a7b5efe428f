"""The payables of consecutive periods."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest

from freightfeed.export.payables import PayablesForm
from freightfeed.export.tables import Table, columns
from freightfeed.export.versions import Window
from tests.subscriber.records import START, record, replayed, withdrawn
from tests.subscriber.test_payables import documents, history

BILL = record(1, "A", 100)
APRIL = START + timedelta(hours=2)


class Rows:
    """A table form that appends its rows to a list."""

    def piece(self, values):
        rows = zip(*values, strict=True)
        return [dict(zip(columns(Table.PAYABLES), row, strict=True)) for row in rows]

    def join(self, pieces, out):
        out.extend(row for piece in pieces for row in piece)


def table(records, since=None, until=None):
    """The records first get the defaults that decoding would give them."""
    defaults = {"arrived_at": None, "repeat_of": None, "page_index": 0, "page_count": 1}
    source, rows = {"sequence": None, "delivery_id": "d"}, []
    decoded = [defaults | each | {"source": source | each["source"]} for each in records]
    PayablesForm(Rows(), None).write(decoded, Window(since, until), rows)
    return rows


LATER = {
    "a replacement": (record(2, "A", 120, "replacement"), [(120, None), (-100, "replaced")]),
    "a cancellation": (record(2, "A", 100, "cancellation"), [(-100, "cancelled")]),
    "a supplement": (record(2, "A", 25, "supplement"), [(25, None)]),
    "a second original": (record(2, "A", 7), [(None, None), (None, None), (-100, "needs_review")]),
    "a replay that changes nothing": (replayed(BILL), []),
    "a replay with another total": (
        replayed(BILL, total_amount=Decimal(110)),
        [(110, None), (-100, "republished")],
    ),
    "a withdrawal": (withdrawn(BILL), [(-100, "withdrawn")]),
    "a file of March that is accepted in April": (replayed(record(0, "B", 9)), [(9, None)]),
}


@pytest.mark.parametrize("name", LATER)
def test_what_happens_in_april_is_paid_in_april(name):
    later, expected = LATER[name]
    assert table([BILL, later], until=APRIL) == table([BILL])
    rows = table([BILL, later], since=APRIL)
    assert [(row["payable_amount"], row["reversal"]) for row in rows] == expected


@pytest.mark.parametrize("seed", range(100))
def test_periods_add_up_to_the_whole_and_never_change_afterwards(seed):
    random = Random(seed)
    records = history(random)
    random.shuffle(records)
    ends = sorted(random.sample(sorted({each["ingested_at"] for each in records}), 4))
    paid = Counter()
    for since, until in pairwise([None, *ends, None]):
        known = [each for each in records if not until or each["ingested_at"] < until]
        rows = table(known, since, until)
        assert table(records, since, until) == rows
        for row in rows:
            assert (row["payable_amount"] is None) == bool(row["needs_review"])
            paid[row["record_id"]] += row["payable_amount"] or 0
        assert paid == Counter({d.record_id: d.payable_amount or 0 for d in documents(known)})
