"""The index, given messages in orders and at times that a live service seldom shows."""

from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from freightfeed.console import plots
from freightfeed.console.index import Index
from freightfeed.console.queries import Queries
from freightfeed.console.rendering import before_and_after
from freightfeed.delivery.state.entries import WAITING, Delivery, Entry, Position, Waiting
from freightfeed.delivery.state.work import Announced, Command, Decision
from freightfeed.shape.baseline import Baseline, Counts
from freightfeed.shape.changes import Change, Kind

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
FLAGS = {"missing": 1, "unbalanced": 2, "withdrawn": 1}
WEEK, ALL = plots.last_days(NOW, 7), slice(0, 100)


@pytest.fixture
def index():
    with closing(Index()) as made:
        yield made


def delivery(outcome, minutes=0, identity="abc", **more):
    at = NOW + timedelta(minutes=minutes)
    facts = {"carrier": "DEMO", "audit_trace_id": "t", "origin": "t:0:0", "arrived_at": NOW}
    return Delivery(delivery_id=identity, outcome=outcome, decided_at=at, **facts | more)


def store(index, found, **more):
    entry = Entry(**{"delivery": found, "since": found.decided_at} | more)
    index.take_state(0, f"delivery/{found.delivery_id}", entry.dump())


def announced(name, carrier="DEMO"):
    arrival = {"uri": f"s3://inbox/{name}", "carrier": carrier, "audit_trace_id": f"trace-{name}"}
    return Announced(origin="t:0:0", sent_at=NOW, routed_at=NOW, arrival=arrival, event=b"PRIVATE")


def set_aside(index, offset, item):
    waiting = Waiting(offset=offset, carrier="DEMO", item=item, since=NOW)
    index.take_state(0, f"{WAITING}{offset}", waiting.dump())


def test_a_search_finds_a_waiting_file_once_until_it_is_done(index):
    def found(text="inbox", carrier=None):
        return sorted(file.name for file in Queries(index).waiting_files(text, carrier, 10))

    command = Command(id="c", decision=Decision(action="replay", by="x", at=NOW), delivery_id="d")
    items = [announced("a"), announced("b"), announced("c", "OTHER"), command]
    for offset, item in enumerate(items):
        index.take_work(0, offset, item.dump())
    index.take_work(1, 0, announced("d").dump())
    set_aside(index, 0, items[0])
    set_aside(index, 3, command)
    assert (found(), found("TRACE-B"), found(carrier="OTHER")) == ([*"abcd"], ["b"], ["c"])

    assert len(Queries(index).waiting_files("inbox", None, 2)) == 2

    index.take_state(0, "position", Position(offset=2).dump())
    index.take_work(0, 1, items[1].dump())  # The work topic may be read later than the state.
    assert found() == [*"acd"]
    index.take_state(0, f"{WAITING}0", None)
    assert found() == [*"cd"]


def test_an_arrival_is_found_until_it_is_routed_and_is_never_listed_twice(index):
    def found():
        return [file.is_routed for file in Queries(index).waiting_files("inbox/a", None, 10)]

    item = announced("a")
    index.take_arrival(0, 0, item.origin, NOW, [None, item.arrival])
    assert found() == [False]
    index.take_work(1, 0, item.model_copy(update={"origin": f"{item.origin}:1"}).dump())
    assert found() == [True]
    index.take_routed({0: 1})
    index.take_state(1, "position", Position(offset=1).dump())
    index.take_arrival(0, 0, item.origin, NOW, [item.arrival])  # That topic may be read late.
    assert found() == []


def test_a_file_counts_once_as_what_it_now_is_in_whatever_order_its_outcomes_come():
    outcomes = [
        delivery("held", records=10, flags={"missing": 10}),
        delivery("published", 1, records=10, flags={"missing": 2}),
        delivery("published", 2, records=10, flagged=3, flags=FLAGS),
        delivery("duplicate", 3, arrived_at=NOW - timedelta(days=1)),
    ]
    for order in permutations(outcomes):
        with closing(Index()) as index:
            for each in order * 2:
                index.take_delivery(each.model_dump())
            days = Queries(index).days(WEEK)["DEMO"]
            assert days == [plots.Day()] * 6 + [plots.Day(invoices=9, flagged=2, unbalanced=2)]
            assert Queries(index).outcomes("abc", 10) == outcomes


def test_a_held_file_that_another_closed_is_no_longer_counted_as_held(index):
    held = delivery("held", records=10)
    store(index, held, closed_by="def", since=NOW + timedelta(hours=1))
    index.take_delivery(held.model_dump())
    assert [file.status for file in Queries(index).files(ALL)] == ["replaced"]
    assert plots.total(Queries(index).days(WEEK)["DEMO"]) == plots.Day()
    assert Queries(index).causes(ALL) == ([], 0)


def test_an_accept_of_warnings_is_marked_though_it_has_no_outcome(index):
    store(index, delivery("published"), accepted=Decision(action="accept", by="billing", at=NOW))
    [row] = Queries(index).marks(WEEK, "DEMO")
    assert (row.mark.symbol, row.mark.title) == ("decision", "accept by billing")


def test_of_an_accept_that_the_state_has_forgotten_the_first_outcome_is_its_own(index):
    decision = Decision(action="accept", by="billing", at=NOW)
    for minutes, identity in ((2, "rerun"), (1, "named")):
        index.take_delivery(
            delivery("published", minutes, identity, decision=decision).model_dump()
        )
    assert [(row.id, row.files) for row in Queries(index).marks(WEEK, "DEMO")] == [("named", 2)]


def test_old_files_are_forgotten_unless_the_state_still_has_them(index):
    for identity in ("open", "expired"):
        store(index, delivery("quarantined", identity=identity))
    index.take_state(0, "delivery/expired", None)
    index.take_delivery(delivery("ignored", identity="old").model_dump())
    index.take_delivery(delivery("ignored", 2, identity="new").model_dump())
    index.forget(NOW + timedelta(minutes=1))
    assert {file.id for file in Queries(index).files(ALL)} == {"open", "new"}
    assert Queries(index).outcomes("old", 10) == []


@pytest.mark.parametrize("keys", list(permutations(["baseline/DEMO", "baseline-2/DEMO"])))
def test_todays_baseline_wins_over_that_of_the_first_release(index, keys):
    for key in keys:
        index.take_state(0, key, Baseline(version=len(key)).model_dump_json().encode())
    assert Queries(index).baseline("DEMO").version == len("baseline-2/DEMO")


def test_no_amount_and_no_code_is_kept(index):
    detail = "Values in USD are about 100 times larger: typically 77000, not 770. It is too early."
    changes = [
        Change(kind="magnitude", path="a", before=770, after=77000, action="hold", detail=detail),
        Change(kind="new_code", path="b", after="PRIVATE", action="warn", detail="'PRIVATE'"),
    ]
    held = delivery("held", detail=changes[0].summary)
    store(index, held, changes=changes, event=b"PRIVATE")
    index.take_state(0, "latest/DEMO", held.dump())
    refused = {"decision": {"action": "replay", "by": "x", "at": NOW}, "message": detail}
    store(index, delivery("published", identity="def"), refused=refused)
    index.take_delivery(held.model_dump())
    report = {"detected_at": NOW, "verdict": "hold", "changes": [c.model_dump() for c in changes]}
    index.take_changes(held.model_dump() | report)
    baseline = Baseline(counts={"codes|": {"b": Counts(1, {"PRIVATE": 1})}})
    index.take_state(0, "baseline-2/DEMO", baseline.model_dump_json().encode())

    set_aside(index, 0, announced("a"))
    index.take_work(0, 1, announced("b").dump())

    tables = index.run("SELECT name FROM sqlite_schema WHERE type = 'table'")
    kept = str([index.run(f"SELECT * FROM {name}") for (name,) in tables])
    assert "about 100 times larger than usual. It is too early." in kept
    assert not any(text in kept for text in ("77000", "not 770", "770.0", "USD", "PRIVATE"))
    assert b64encode(b"PRIVATE").decode() not in kept


@pytest.mark.parametrize(
    ("kind", "before", "after", "words"),
    [
        (Kind.NOTATION, None, 100, ("the usual decimals", "fewer decimals, 100 times larger")),
        (Kind.NOTATION, None, 0.001, ("the usual decimals", "more decimals, 1,000 times smaller")),
        (Kind.NOTATION, None, None, ("the usual decimals", "other decimals")),
        (Kind.UNREAD, "/Bill", 3, ("only /Bill", "also 3 of /Note")),
        (Kind.OUT_OF_RANGE, None, 1, ("within min and max", "1 outside")),
        (Kind.EMPTIED, None, 0, ("not known", 0)),
    ],
)
def test_a_number_that_is_no_share_is_put_in_words(kind, before, after, words):
    assert (
        before_and_after(Change(kind=kind, path="/Note", before=before, after=after, action="hold"))
        == words
    )
