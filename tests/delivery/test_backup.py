"""The export's file, and what an import changes in it."""

from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.state.backup import (
    Backup,
    ExportedMessage,
    Header,
    TopicProgress,
    caught_up,
    is_spent,
    write_backup,
)
from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.errors import ConfigError

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)
MESSAGES = [
    ExportedMessage(
        topic="state", key="delivery/a\n", carrier="DEMO", partition=1, value=b'{"new": 1}'
    ),
    ExportedMessage(topic="arrivals", key="", partition=0, timestamp=5, value=bytes(range(256))),
]


def exported(**more):
    file, progress = BytesIO(), TopicProgress(offsets={0: 3})
    facts = {"prefix": "freight", "taken_at": NOON, "was_running": False}
    write_backup(file, Header(arrivals=progress, deliveries=progress, **facts, **more), MESSAGES)
    return file.getvalue()


def read(data):
    return list(Backup(BytesIO(data)).messages())


def test_values_come_back_as_their_bytes():
    assert read(exported()) == MESSAGES


def test_any_cut_changed_or_added_byte_is_refused():
    data = exported()
    damaged = [data + b"\n", data + data]
    for place in range(len(data)):
        damaged += data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
    for each in damaged:
        with pytest.raises(ConfigError):
            read(each)


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(ConfigError, match="upgrade"):
        read(exported(freightfeed_state=2))


def outcome(identity, name, minute, **more):
    time = NOON + timedelta(minutes=minute)
    facts = {"audit_trace_id": identity, "origin": "arrivals:0:0", "arrived_at": NOON}
    return Delivery(delivery_id=identity, outcome=name, decided_at=time, **facts, **more)


def entry(delivery, **more):
    return Entry(delivery=delivery, since=delivery.decided_at, **more)


def test_a_later_outcome_replaces_an_entry_and_closes_what_it_closed():
    known = {"a": entry(outcome("a", "held", 0)), "cut": entry(outcome("cut", "quarantined", 0))}
    published, closed = caught_up(outcome("a", "published", 1, closes=("cut", "gone")), known.get)
    assert (published.delivery.outcome, closed.closed_by) == ("published", "a")


def test_an_outcome_that_the_export_has_or_a_duplicate_changes_nothing():
    known = {"a": entry(outcome("a", "published", 1), standing=b"kept")}
    for seen in (outcome("a", "held", 0), known["a"].delivery, outcome("a", "duplicate", 2)):
        assert list(caught_up(seen, known.get)) == []


def test_only_a_closed_unreadable_event_is_left_behind():
    arrival = Arrival(uri="/a", carrier="DEMO")
    assert is_spent(entry(outcome("arrivals:0:0", "discarded", 0)))
    assert not is_spent(entry(outcome("arrivals:0:0", "quarantined", 0)))
    assert not is_spent(entry(outcome("a", "discarded", 0, arrival=arrival)))
