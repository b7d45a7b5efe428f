"""Receipts are rebuilt from the invoices topic. tests/upgrade does this after the real releases."""

import gzip
import re
import zlib
from hashlib import sha256

import pytest

from freightfeed.delivery.local import decoded
from freightfeed.delivery.state import entries
from freightfeed.mapping.registry import built_in_formats
from tests.harness.batches import invoices, with_debits
from tests.harness.corpus import CORPUS, audit_facts, needs_corpus
from tests.harness.extraction import mapping_of
from tests.harness.programs import CHECKOUT

SELLER = "parties: {role: {value: seller}, tax_id: {value: de 1.2}, optional: %s}"


def upgrade(desk, **changes):
    """`changes` make today's records into those that an earlier release would have written."""
    desk.forget_receipts()
    desk.migrate(decoded(value) | changes for value in desk.topic)


def republished(desk, delivery, **more):
    assert desk.command("replay", delivery, republish=True, replay_id="r", **more).status == "done"
    return {
        int(record["record_id"].rpartition("-")[2]): record["invoice_id"]
        if record["purpose"]
        else None
        for record in desk.last_records()
    }


def test_an_invoice_that_was_published_twice_gets_the_receipt_of_its_first_record(desk):
    first = desk.deliver("1", invoices(*"ab"))
    desk.forget_receipts()
    second = desk.deliver("2", invoices(*"bc"))
    upgrade(desk)
    desk.deliver("3", invoices(*"bcd"))
    firsts = [f"{first.delivery_id}-1", f"{second.delivery_id}-1", None]
    assert [record["repeat_of"] for record in desk.last_records()] == firsts
    for delivery in (first, second):
        republished(desk, delivery)
    assert desk.payable() == list("abcd")


def test_repeats_and_withdrawn_records_get_no_receipt(desk):
    first = desk.deliver("1", invoices(*"ab"))
    desk.deliver("2", invoices(*"bc"))
    desk.deploy("skip_when: InvoiceID = 'b'")
    republished(desk, first)
    desk.deploy("{}")
    upgrade(desk)
    assert desk.deliver("3", invoices(*"abc")).repeats == 2


@pytest.mark.parametrize(("optional", "key"), [("false", "DE12:a"), ("true", "a")])
def test_a_key_is_worked_out_anew(desk, optional, key):
    desk.deploy(SELLER % optional)
    desk.deliver("1", invoices("a"))
    upgrade(desk, document_key="de 1.2:a")
    assert desk.deliver("2", invoices("a") + b"\n").repeats == 1
    assert desk.last_records()[0]["document_key"] == key


def test_a_pro_that_is_now_read_as_absent_does_not_hide_a_repeat(desk):
    without_pro = re.sub(rb"<ProNumber>\d+", b"<ProNumber>N/A", invoices("a"))
    desk.deliver("1", without_pro)
    upgrade(desk, pro_number="N/A")
    assert desk.deliver("2", without_pro + b"\n").repeats == 1


def test_a_record_of_0_1_0_goes_by_number_date_currency_and_total(desk):
    desk.deliver("1", invoices(*"ab"))
    upgrade(desk, document_key=None, purpose=None, document_type=None, pro_number=None)
    assert desk.deliver("2", invoices(*"abc").replace(b">b<", b">B<")).repeats == 1
    fields = (
        "invoice_id: InvoiceID, bill_date: BillDate, total_amount: Total, currency: {value: USD}"
    )
    desk.deploy(f"fields: {{{fields}, purpose: {{value: cancellation}}}}")
    assert desk.deliver("3", invoices("a")).repeats == 0


def test_ids_stay_with_their_invoices_although_their_places_were_not_stored(desk):
    delivery = desk.deliver("a", with_debits(invoices(*"xab"), "x"))
    desk.command("release", delivery)
    upgrade(desk)
    desk.deploy("record: [Invoice, Debit]")
    assert republished(desk, delivery) == {0: "a", 1: "b", 3: "x"}
    upgrade(desk)
    desk.deploy("{}")
    assert republished(desk, delivery) == {0: "a", 1: "b", 3: None}


def test_as_many_elements_of_another_kind_do_not_take_the_ids(desk):
    delivery = desk.deliver("a", with_debits(invoices(*"axby"), "x", "y"))
    desk.command("release", delivery)
    upgrade(desk)
    desk.deploy("record: Debit")
    assert republished(desk, delivery, withdraw_all=True) == {0: None, 1: None, 2: "x", 3: "y"}


def test_ids_that_differ_from_their_records_positions_survive_a_rebuild(desk):
    delivery = desk.deliver("a", with_debits(invoices(*"xab"), "x"))
    desk.command("release", delivery)
    desk.deploy("record: [Invoice, Debit]")
    before = republished(desk, delivery)
    upgrade(desk)
    assert republished(desk, delivery) == before == {0: "a", 1: "b", 3: "x"}


def test_two_sellers_invoices_that_differ_in_nothing_else_each_get_a_receipt(desk):
    desk.deploy("parties: {role: {value: seller}, tax_id: ../Header/Account}")
    files = [invoices("a").replace(b"0042", seller) for seller in (b"DE1", b"DE2")]
    assert [desk.deliver(str(n), file).repeats for n, file in enumerate(files)] == [0, 0]
    upgrade(desk)
    assert [desk.deliver("again", file + b"\n").repeats for file in files] == [1, 1]


def test_outdated_receipts_of_a_backup_give_way_to_the_topic(desk):
    first = desk.deliver("1", invoices(*"xa"))
    backup = [page.dump() for page in desk.ledger.receipts.pages_of(first.delivery_id)]
    second = desk.deliver("2", invoices(*"xb"))
    del desk.topic[:2]
    desk.deploy("skip_when: InvoiceID = 'x'")
    republished(desk, first)
    desk.deploy("{}")
    republished(desk, second)
    desk.forget_receipts()
    desk.ledger.receipts.add(first.delivery_id, backup)
    desk.migrate(map(decoded, desk.topic))
    assert desk.deliver("3", invoices(*"xab")).repeats == 3


def test_old_invoices_of_0_1_0_at_the_start_of_a_cut_file_prove_nothing(desk):
    desk.deliver("a", invoices(*"ab"))
    upgrade(desk, document_key=None, purpose=None)
    cut = desk.deliver("a", invoices(*"abc")[:-100])
    desk.deliver("a", invoices(*"abd"))
    assert desk.open_ids() == {cut.delivery_id}


def test_a_corrected_number_keeps_its_id_after_an_upgrade_too(desk):
    delivery = desk.deliver("a", invoices(*"ab"))
    upgrade(desk)
    fields = "invoice_id: \"concat('N', InvoiceID)\", bill_date: BillDate, total_amount: Total"
    fields += ", currency: Total/@currency"
    desk.deploy(f"fields: {{{fields}}}")
    assert republished(desk, delivery) == {0: "Na", 1: "Nb"}


@pytest.mark.parametrize(
    ("has_expired", "standing", "withdrawn"),
    [(False, None, [2]), (True, zlib.compress(bytes([0b1110])), [2]), (True, None, [0, 2])],
    ids=["the topic tells", "0.2.0 noted what stands", "nothing tells"],
)
def test_only_what_may_stand_is_withdrawn(desk, has_expired, standing, withdrawn):
    desk.deploy("skip_when: InvoiceID = 'a'")
    delivery = desk.deliver("a", invoices(*"abcd"))
    entry = desk.ledger.entry(delivery.delivery_id).model_copy(update={"standing": standing})
    desk.ledger.restore(entries.ENTRY + delivery.delivery_id, entry.dump())
    desk.topic *= not has_expired
    upgrade(desk)
    desk.deploy("skip_when: InvoiceID = 'a' or InvoiceID = 'c'")
    assert republished(desk, delivery) == {1: "b", 3: "d"} | dict.fromkeys(withdrawn)


def test_a_file_that_0_2_0_quarantined_is_closed_by_the_invoices_that_it_noted(desk):
    cut = desk.deliver("a", invoices(*"abc")[:-100])
    marks = tuple(sha256(key).hexdigest()[:16] for key in (b"DEMO:a", b"DEMO:b"))
    old = {"awaited_invoices": None, "invoice_marks": marks}
    entry = desk.ledger.entry(cut.delivery_id).model_copy(update=old)
    desk.ledger.restore(entries.ENTRY + cut.delivery_id, entry.dump())
    assert desk.deliver("a", invoices(*"ax")).closes == ()
    assert desk.deliver("a", invoices(*"abc")).closes == (cut.delivery_id,)


SAMPLES = sorted((CHECKOUT / "tests/stored/0.2.0/learned").glob("*.xml"))
PUBLIC = [
    (CORPUS / name, case["mapping"])
    for name, case in audit_facts().items()
    if case.get("records") and case["mapping"] in built_in_formats()
]


@pytest.mark.parametrize(
    "files",
    [[(file, file.stem) for file in SAMPLES], pytest.param(PUBLIC, marks=needs_corpus)],
    ids=["own", "public"],
)
def test_a_decoded_record_gives_the_fingerprint_that_the_pass_gave_it(desk, files):
    """A replacement's fingerprint has all its values, so every kind of field is tried."""

    def deliver_all(round_name):
        for number, (file, name) in enumerate(files):
            own = f"extends: {name}\nrequired: []\nfields: {{purpose: {{value: replacement}}}}"
            desk.carriers.mappings[f"C{number}"] = mapping_of(own)
            content = (
                file.read_bytes() if round_name == "first" else gzip.compress(file.read_bytes())
            )
            desk.deliver(f"{round_name}{number}", content, carrier=f"C{number}")
            yield from desk.last_records()

    count = len(list(deliver_all("first")))
    upgrade(desk)
    again = list(deliver_all("again"))
    assert len(again) == count >= len(files) / 2
    whole = (r for r in again if r["invoice_id"] and r["total_amount"] is not None)
    assert [record["source"]["uri"] for record in whole if not record["repeat_of"]] == []
