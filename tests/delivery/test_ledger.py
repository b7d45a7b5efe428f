import threading
from contextlib import closing

from freightfeed.delivery.state import entries, ledger
from freightfeed.delivery.state.bloom_filter import BloomFilter
from tests.harness.batches import batch


def counts(desk):
    return {reason: count for _, _, reason, count, _, _ in desk.ledger.open_counts()}


def test_the_open_totals_follow_each_opening_closing_and_roll_back(desk):
    assert counts(desk) == {}
    first, second = (desk.deliver(name, b"<Batch>") for name in "ab")
    assert counts(desk) == {"truncated": 2}
    desk.command("discard", first)
    assert counts(desk) == {"truncated": 1}
    desk.ledger.stage({f"delivery/{second.delivery_id}": None})
    assert counts(desk) == {}
    desk.ledger.roll_back()
    assert counts(desk) == {"truncated": 1}


def test_a_further_open_file_takes_no_more_work_beside_a_pile_of_them(desk):
    def steps_for(name):
        steps = []
        desk.ledger._database.set_progress_handler(lambda: steps.append(1), 1)
        desk.deliver(name, b"<Batch>")
        desk.ledger.open_counts()
        desk.ledger._database.set_progress_handler(None, 1)
        return len(steps)

    entry = desk.ledger.entry(desk.deliver("first", b"<Batch>").delivery_id)
    alone = steps_for("second")
    desk.ledger.stage({f"delivery/{number}": entry for number in range(2000)})
    desk.ledger.commit()
    assert steps_for("third") < 1.2 * alone
    assert counts(desk) == {"truncated": 2003}


def test_the_totals_give_the_first_and_last_opening_and_count_a_rewritten_entry_once(desk):
    times = [desk.deliver(name, b"<Batch>").decided_at.timestamp() for name in "aba"]
    assert desk.ledger.open_counts() == [("DEMO", "quarantined", "truncated", 2, *times[:2])]


def test_a_full_filter_changes_no_answer(desk, monkeypatch):
    monkeypatch.setattr(BloomFilter, "possible", lambda self, items: list(items))
    first = desk.deliver("a", batch("a"))
    assert desk.ledger.entry("unknown") is None
    assert desk.deliver("b", batch("b")).outcome == "published"
    assert desk.deliver("c", batch("a")).duplicate_of == first.delivery_id


def test_a_restored_ledger_finds_entries_by_id_bytes_and_name(desk):
    whole, cut = desk.deliver("a", batch("a")), desk.deliver("b", b"<Batch>")
    with closing(ledger.Ledger(None)) as restored:
        for identity in (whole.delivery_id, cut.delivery_id):
            restored.restore(f"delivery/{identity}", desk.ledger.entry(identity).dump())
        found = [
            restored.entry(whole.delivery_id),
            *restored.whole_with("DEMO", whole.sha256),
            *restored.quarantined_with("DEMO", cut.sha256),
            *restored.quarantined_named("DEMO", cut.uri),
        ]
    assert [entry.delivery for entry in found] == [whole, whole, cut, cut]


def test_a_staged_deletion_hides_a_value_until_it_is_rolled_back(desk):
    delivery, key = desk.deliver("a", batch("a")), entries.LATEST + "DEMO"
    desk.ledger.commit()
    desk.ledger.stage({key: None})
    assert desk.ledger.get(key, entries.Delivery) is None
    desk.ledger.roll_back()
    assert desk.ledger.get(key, entries.Delivery) == delivery


def test_a_write_waits_for_another_threads_look_up(desk):
    identity, steps = desk.deliver("a", b"<Batch>").delivery_id, []

    def delete():
        desk.ledger.stage({f"delivery/{identity}": None})
        steps.append("deleted")

    def in_mid_query(cursor, row):
        writer.start()
        writer.join(0.2)
        steps.append("read")
        return row

    writer, desk.ledger._database.row_factory = threading.Thread(target=delete), in_mid_query
    desk.ledger.entry(identity)
    writer.join()
    assert steps == ["read", "deleted"]
