import pytest

from freightfeed.delivery.explaining.wording import what_happened
from freightfeed.record.invoice import INVOICE
from tests.harness.batches import batch, invoices, with_debits
from tests.harness.containers import zipped

FILE = batch("a", 12)


def skip(desk, *numbers):
    desk.deploy("skip_when: " + " or ".join(f"InvoiceID = 'a-{number}'" for number in numbers))


def withdrawn_by_replay(desk, delivery, **more):
    assert desk.command("replay", delivery, republish=True, replay_id="r", **more).status == "done"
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
    now = desk.last_records()[-1]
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


def test_every_record_of_a_file_is_withdrawn_only_if_the_operator_says_so(desk):
    delivery = desk.deliver("a", FILE)
    desk.deploy("skip_when: InvoiceID")
    result = desk.command("replay", delivery, republish=True, replay_id="r")
    assert (result.status, desk.last_records(), len(desk.payable())) == ("refused", [], 12)
    assert "--withdraw-all" in result.message
    assert withdrawn_by_replay(desk, delivery, withdraw_all=True) == list(range(12))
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


def test_a_withdrawal_removes_the_receipt_so_the_invoice_can_come_again(desk):
    delivery = desk.deliver("a", invoices(*"ab"))
    desk.deploy("skip_when: InvoiceID = 'b'")
    assert withdrawn_by_replay(desk, delivery) == [1]
    desk.deploy("{}")
    assert desk.deliver("again", invoices(*"ba")).flags == {"repeat": 1}
    assert desk.payable() == ["a", "b"]


def ids_after_replay(desk, delivery, mapping):
    """By number in the id: the invoice's number, and any flags."""
    desk.deploy(mapping)
    assert desk.command("replay", delivery, republish=True, replay_id="r").status == "done"
    return {
        int(record["record_id"].rpartition("-")[2]): " ".join(
            [record["invoice_id"], *(flag["code"] for flag in record["flags"])]
        )
        for record in desk.last_records()
    }


@pytest.mark.parametrize("pack", [bytes, lambda xml: zipped({"a.xml": xml})])
def test_an_id_stays_with_its_element_when_the_mapping_reads_more_or_fewer(desk, pack):
    delivery = desk.deliver("a", pack(with_debits(invoices(*"axbyc"), "x", "y")))
    desk.command("release", delivery)  # It is held, since the debits look like invoices.
    both = {0: "a", 1: "b", 2: "c", 3: "y", 5: "x"}
    assert ids_after_replay(desk, delivery, "record: [Invoice, Debit]") == both
    assert [record["source"]["record_index"] for record in desk.last_records()] == [0, 1, 2, 3, 4]
    fewer = ids_after_replay(desk, delivery, "record: Invoice")
    assert fewer == both | {3: "y withdrawn", 5: "x withdrawn"}
    assert [record["key"] for record in desk.last_records()[3:]] == ["DEMO:x", "DEMO:y"]
    assert ids_after_replay(desk, delivery, "record: [Invoice, Debit]") == both
    assert desk.payable() == list("abcxy")


def test_a_corrected_number_keeps_its_id_and_its_withdrawal_has_the_number_that_stood(desk):
    delivery = desk.deliver("a", with_debits(invoices(*"xab"), "x"))
    desk.command("release", delivery)
    prefixed = "fields: {invoice_id: \"concat('N', InvoiceID)\", total_amount: Total, "
    prefixed += "bill_date: BillDate}\nrecord: [Invoice, Debit]"
    assert ids_after_replay(desk, delivery, prefixed) == {0: "Na", 1: "Nb", 3: "Nx"}
    assert ids_after_replay(desk, delivery, "{}") == {0: "a", 1: "b", 3: "Nx withdrawn"}
