from freightfeed.delivery.explaining.wording import what_happened
from freightfeed.record.invoice import INVOICE
from tests.harness.batches import batch

FILE = batch("a", 12)


def skip(desk, *numbers):
    desk.deploy("skip_when: " + " or ".join(f"InvoiceID = 'a-{number}'" for number in numbers))


def withdrawn_by_replay(desk, delivery):
    assert desk.command("replay", delivery, republish=True, replay_id="r").status == "done"
    records = desk.last_records()
    assert len(records) == desk.ledger.entry(delivery.delivery_id).delivery.records
    return [record["source"]["record_index"] for record in records if record["flags"]]


def test_a_record_that_is_now_skipped_is_replaced_by_one_with_nothing_to_pay(desk):
    delivery = desk.deliver("a", FILE)
    wrong = desk.last_records()[9]
    skip(desk, 9)
    result = desk.command("replay", delivery, republish=True, replay_id="r")
    assert result.message == "published: 11 records, 0 flags, 1 withdrawn"
    assert "11 invoices and 1 withdrawal." in what_happened(desk.ledger.entry(delivery.delivery_id))
    now = desk.last_records()[9]
    assert (now["record_id"], now["key"]) == (wrong["record_id"], wrong["key"])
    assert now["ingested_at"] > wrong["ingested_at"]
    assert [(flag["field"], flag["code"]) for flag in now["flags"]] == [("record", "withdrawn")]
    assert [part.name for part in INVOICE.parts if now[part.name]] == ["invoice_id"]


def test_only_what_stands_is_withdrawn_and_a_record_can_come_back(desk):
    skip(desk, 0)
    delivery = desk.deliver("a", FILE)
    skip(desk, 0, 1, 11)
    assert withdrawn_by_replay(desk, delivery) == [1, 11]
    assert withdrawn_by_replay(desk, delivery) == []
    skip(desk, 2)
    assert withdrawn_by_replay(desk, delivery) == [2]
    assert len(desk.last_records()) == 12


def test_every_record_of_a_file_can_be_withdrawn(desk):
    delivery = desk.deliver("a", FILE)
    desk.deploy("skip_when: InvoiceID")
    assert withdrawn_by_replay(desk, delivery) == list(range(12))
    assert [record["key"] for record in desk.last_records()] == [f"DEMO:a-{n}" for n in range(12)]


def test_records_that_the_file_no_longer_has_are_withdrawn_under_their_ids(desk):
    nested = FILE.replace(
        b"</Batch>", b"<Old>%s</Old></Batch>" % FILE[FILE.index(b" <Invoice>") : -9]
    )
    delivery = desk.deliver("a", nested)
    before = [record["record_id"] for record in desk.last_records()]
    desk.deploy("record: Batch/Invoice")
    assert withdrawn_by_replay(desk, delivery) == list(range(12, 24))
    assert [record["record_id"] for record in desk.last_records()] == before
    assert withdrawn_by_replay(desk, delivery) == []


def test_of_what_0_1_0_published_all_that_may_stand_is_withdrawn(desk):
    skip(desk, 0)
    delivery = desk.deliver("a", FILE)
    entry = desk.ledger.entry(delivery.delivery_id)
    desk.store_as_0_1_0(entry)
    assert withdrawn_by_replay(desk, delivery) == []
    desk.store_as_0_1_0(entry)
    skip(desk, 11)
    assert withdrawn_by_replay(desk, delivery) == [11]


def test_so_is_what_a_replay_by_0_1_0_left_standing(desk):
    delivery = desk.deliver("a", FILE)
    skip(desk, 3)
    withdrawn_by_replay(desk, delivery)
    desk.store_as_0_1_0(desk.ledger.entry(delivery.delivery_id), records=11)
    assert withdrawn_by_replay(desk, delivery) == [3]
