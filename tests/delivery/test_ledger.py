from tests.harness.batches import batch


def counts(desk):
    return {reason: count for _, _, reason, count, _, _ in desk.ledger.open_totals()}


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


def test_a_sound_file_costs_no_recount_of_the_open_ones(desk):
    desk.deliver("cut", b"<Batch>")
    totals = desk.ledger.open_totals()
    assert desk.deliver("sound", batch("sound")).outcome == "published"
    assert desk.ledger.open_totals() is totals
