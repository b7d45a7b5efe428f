"""A cancellation only has to say which bill it cancels."""

import pytest

from tests.harness.extraction import flags, read
from tests.shape.carrier import INVOICE, YAML, Carrier, invoice

MAPPING = YAML.replace("fields:\n", "fields:\n  purpose: {path: Status, lookup: status}\n") + (
    "lookups: {status: {open: original, void: cancellation}}\n"
)
BARE = "<Invoice><ID>1</ID><Date>2026-03-04</Date><Status>void</Status></Invoice>"
WHOLE = invoice(">open<", ">void<")
WITHOUT_AMOUNTS = invoice(
    *(">open<", ">void<", "<Amount>90.00</Amount>", ""),
    *('<Total currency="USD">120.00</Total>', "<Total/>"),
)


@pytest.fixture
def carrier(tmp_path):
    return Carrier(tmp_path).remap(text=MAPPING)


@pytest.mark.parametrize("xml", [BARE, WITHOUT_AMOUNTS])
def test_a_cancellation_is_not_flagged_for_what_it_lacks(xml):
    record = read(xml, MAPPING).only
    assert (record["purpose"], record["total_amount"], flags(record)) == ("cancellation", None, [])


def test_a_cancellation_is_flagged_if_it_names_no_bill_or_has_an_unreadable_value():
    record = read(BARE.replace("<ID>1</ID>", "<Total>x</Total>"), MAPPING).only
    assert flags(record) == ["invoice_id:missing", "total_amount:bad_number"]


@pytest.mark.parametrize("status", ["", "<Status>new</Status>", "<Status><A>void</A></Status>"])
def test_an_unreadable_purpose_is_neither_an_original_nor_excused(status):
    record = read(BARE.replace("<Status>void</Status>", status), MAPPING).only
    assert record["purpose"] is None
    assert {"purpose", "total_amount"} <= {flag["field"] for flag in record["flags"]}


@pytest.mark.parametrize("options", ["optional: true", "default: original"])
def test_no_option_makes_an_original_of_an_unknown_code(options):
    mapping = MAPPING.replace("lookup: status}", f"lookup: status, {options}}}")
    record = read(invoice(">open<", ">new<"), mapping).only
    assert (record["purpose"], flags(record)[0]) == (None, "purpose:unknown_code")


@pytest.mark.parametrize("xml", [BARE, BARE * 500, WITHOUT_AMOUNTS * 500, INVOICE + BARE * 500])
@pytest.mark.parametrize("is_learned", [False, True])
def test_cancellations_hold_no_file(carrier, is_learned, xml):
    if is_learned:
        carrier.learn()
    for _ in range(8):
        assert carrier.send(xml).action != "hold"
    assert carrier.send(INVOICE * 100).action != "hold"


def test_cancellations_may_stop_giving_their_amounts(carrier):
    carrier.learn((INVOICE + WHOLE) * 100)
    assert carrier.send((INVOICE + BARE) * 100).action == "unchanged"


def test_a_batch_of_cancellations_may_have_an_envelope_of_its_own(carrier):
    carrier.learn()
    for _ in range(8):
        assert carrier.send(f"<Batches><Voided>{BARE * 100}</Voided></Batches>").action != "hold"


def test_cancellations_do_not_hide_bills_that_lose_their_total(carrier):
    carrier.learn((INVOICE + BARE) * 100)
    broken = invoice('<Total currency="USD">120.00</Total>', "")
    assert carrier.send((broken + BARE) * 3).action == "hold"


def test_cancellations_without_their_numbers_hold_their_file(carrier):
    assert carrier.send(BARE.replace("<ID>1</ID>", "") * 3).action == "hold"


def test_the_amounts_of_cancellations_teach_the_baseline_nothing(carrier):
    seen = carrier.profile(WHOLE * 3).types["CANCELLATION"]
    assert (seen.records, set(seen.fills)) == (3, {"invoice_id", "bill_date", "purpose"})
