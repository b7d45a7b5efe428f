import pytest

from freightfeed.shape.accept import NotAcceptable, relearn
from tests.shape.carrier import INVOICE, TERMS, batch, invoice, listed

RENAMED = invoice("Total", "Cost")
EMPTY = invoice("120.00", "")
CENTS = invoice("120.00", "12000")
NO_PRO = invoice("<Pro>7", "<Pro>")
WITHOUT_TERMS = invoice(TERMS, "")
YEN = invoice("USD", "JPY")
ANOTHER_UNIT = [("hold", "notation", "total_amount"), ("hold", "magnitude", "total_amount")]
SIZES = pytest.mark.parametrize("size", [1, 100])


@SIZES
def test_a_rename_is_refused_until_the_mapping_is_fixed(carrier, size):
    held = [carrier.send(RENAMED * size) for _ in range(12)]
    with pytest.raises(NotAcceptable, match=r"TEST.yaml:11.*--field total_amount") as refusal:
        carrier.accept(RENAMED * size, held[0])
    assert "pass --field currency --field total_amount to accept" in str(refusal.value)

    carrier.remap("Total", "Cost").accept(RENAMED * size, held[0])
    assert carrier.baseline.version == 2
    assert carrier.send(RENAMED * size, seen_before=True).action == "unchanged"
    assert {carrier.send(RENAMED * size).action for _ in range(20)} == {"unchanged"}


def test_an_accepted_renames_new_path_is_guarded_once_it_is_learned(carrier):
    xml = invoice("Terms", "Payment") * 100
    carrier.accept(xml, carrier.send(xml))
    assert {carrier.send(xml).action for _ in range(10)} == {"unchanged"}
    assert listed(carrier.send(WITHOUT_TERMS * 100)) == [
        ("hold", "removed", "/Batch/Invoice/Payment")
    ]


@SIZES
@pytest.mark.parametrize(
    ("xml", "field"),
    [(EMPTY, "total_amount"), (CENTS, "total_amount"), (NO_PRO, "pro_number")],
    ids=["emptied", "magnitude", "fill_rate"],
)
def test_a_lost_field_or_a_unit_jump_must_be_named(carrier, xml, field, size):
    held = carrier.send_until_held(xml * size)
    with pytest.raises(NotAcceptable, match=f"--field {field}"):
        carrier.accept(xml * size, held, "ship_date")
    carrier.accept(xml * size, held, field)
    assert carrier.send(xml * size, seen_before=True).action == "unchanged"
    assert {carrier.send(xml * size).action for _ in range(30)} == {"unchanged"}


@SIZES
def test_a_unit_jump_that_the_mapping_now_undoes_keeps_the_old_sizes(carrier, size):
    held = carrier.send_until_held(CENTS * size)
    carrier.remap("total_amount: Total", "total_amount: {path: Total, implied_decimals: 2}")
    sizes = carrier.baseline.sizes
    carrier.accept(CENTS * size, held)
    assert carrier.send(CENTS * size, seen_before=True).action == "unchanged"
    assert carrier.baseline.sizes == sizes


def test_an_accepted_unit_is_guarded_in_its_turn(carrier):
    carrier.accept(CENTS * 100, carrier.send(CENTS * 100), "total_amount")
    carrier.send(CENTS * 100, seen_before=True)
    assert listed(carrier.send(INVOICE * 100)) == ANOTHER_UNIT


def test_accepting_a_jump_in_one_currency_leaves_the_others_guarded(newcomer):
    carrier = newcomer.learn(INVOICE * 50 + YEN * 50)
    xml = CENTS * 100
    carrier.accept(xml, carrier.send(xml), "total_amount")
    assert carrier.send(YEN.replace("120.00", "12000") * 100).action == "hold"


def test_a_lower_fill_rate_is_accepted_without_naming_the_field(carrier):
    xml = (NO_PRO + INVOICE) * 100
    carrier.accept(xml, carrier.send(xml))
    assert carrier.send(xml).action == "unchanged"
    assert carrier.send(NO_PRO * 200).action == "hold"


def test_accept_applies_only_what_was_reported(carrier):
    both = WITHOUT_TERMS.replace("120.00", "12000") * 100
    removal = carrier.send(WITHOUT_TERMS * 100)
    carrier.send(both)
    carrier.accept(WITHOUT_TERMS * 100, removal)
    assert listed(carrier.send(both, seen_before=True)) == ANOTHER_UNIT


def test_a_field_that_the_fix_broke_is_not_accepted_along(carrier):
    xml = WITHOUT_TERMS * 100
    held = carrier.send(xml)
    carrier.remap("pro_number: Pro", "pro_number: Typo").accept(xml, held)
    assert listed(carrier.send(xml, seen_before=True)) == [("hold", "fill_rate", "pro_number")]


@pytest.mark.parametrize(
    ("kind", "xml"),
    [
        ("added", invoice("<ID>", "<A><B/></A><ID>")),
        ("added", invoice("Invoice>", "CreditNote>")),
        ("added", batch(INVOICE, "<Header><Account>9</Account><Sent/><By/></Header>")),
        ("path_rate", (WITHOUT_TERMS + INVOICE) * 100),
        ("namespace", batch(INVOICE).replace("<Batch>", '<Batch xmlns="urn:v2">')),
        ("new_code", YEN),
        ("out_of_range", invoice(">500<", ">60123<")),
    ],
    ids=lambda value: value[:12],
)
def test_each_kind_that_a_mapping_makes_a_hold_can_be_accepted(carrier, kind, xml):
    carrier.remap(more=f"shape: {{changes: {{{kind}: {{action: hold}}}}}}")
    held = carrier.send(xml)
    assert held.action == carrier.send(xml, seen_before=True).action == "hold"
    carrier.accept(xml, held)
    assert carrier.send(xml, seen_before=True).action == carrier.send(xml).action == "unchanged"


def test_a_path_accepted_from_one_invoice_comes_to_be_guarded(carrier):
    xml = invoice("<ID>", "<Carbon/><ID>")
    carrier.accept(xml, carrier.send(xml))
    for _ in range(10):
        carrier.send(xml * 100)
    assert listed(carrier.send(INVOICE * 100)) == [("hold", "removed", "/Batch/Invoice/Carbon")]


def test_a_new_root_element_can_be_accepted(carrier):
    xml = batch(INVOICE * 100, "").replace("<Batch>", "<Batch><Group>")
    xml = xml.replace("</Batch>", "</Group></Batch>")
    carrier.accept(xml, carrier.send_until_held(xml, most=1), "account_number")
    assert carrier.send(xml, seen_before=True).action == "unchanged"


def test_a_first_file_held_for_an_empty_field_can_be_accepted_on_purpose(newcomer):
    newcomer.accept(EMPTY * 5, newcomer.send(EMPTY * 5), "total_amount")
    assert newcomer.send(EMPTY * 5, seen_before=True).action == "unchanged"
    assert newcomer.baseline.files == 1


@SIZES
@pytest.mark.parametrize("xml", [EMPTY, CENTS], ids=["emptied", "magnitude"])
def test_relearn_refuses_as_accept_does_and_then_starts_afresh(carrier, xml, size):
    carrier.send_until_held(xml * size)
    arguments = carrier.arrived(xml * size, True), carrier.baseline
    with pytest.raises(NotAcceptable):
        relearn(*arguments)
    carrier.baseline = relearn(*arguments, named=["total_amount"])
    assert carrier.send(xml * size, seen_before=True).action == "unchanged"
    baseline = carrier.baseline
    assert (baseline.version, baseline.files, baseline.learning) == (2, 1, True)
    assert {carrier.send(xml * size).action for _ in range(5)} == {"unchanged"}


@pytest.mark.parametrize(
    ("xml", "field"), [(EMPTY, "total_amount"), (NO_PRO, "pro_number")], ids=["required", "mapped"]
)
def test_a_field_that_was_accepted_as_gone_is_guarded_again_once_it_is_back(carrier, xml, field):
    carrier.accept(xml * 100, carrier.send(xml * 100), field)
    assert carrier.send(INVOICE * 100).action == "unchanged"
    assert carrier.send(xml * 100).action == "hold"


def test_a_path_that_returns_after_its_removal_was_accepted_is_news_again(carrier):
    xml = invoice("<ID>", "<Carbon/><ID>") * 100
    carrier.accept(xml, carrier.send(xml))
    for _ in range(10):
        carrier.send(xml)
    carrier.accept(INVOICE * 100, carrier.send(INVOICE * 100))
    assert listed(carrier.send(xml)) == [("warn", "added", "/Batch/Invoice/Carbon")]


def test_accepting_a_warning_of_values_out_of_range_does_not_bring_it_back(carrier):
    xml = invoice(">500<", ">60123<")
    carrier.accept(xml, carrier.send(xml))
    assert carrier.send(xml).action == "unchanged"


def test_an_accepted_file_is_counted_once(carrier):
    xml = CENTS.replace("<ID>", "<Carbon/><ID>") * 100
    carrier.accept(xml, carrier.send(xml), "total_amount")
    carrier.send(xml, seen_before=True)
    assert carrier.baseline.rates["path|Invoice"]["/Batch/Invoice/Carbon"].files == 1
    assert carrier.baseline.sizes["size|Invoice"]["total_amount|USD"].files == 1


@SIZES
@pytest.mark.parametrize("rerun", [True, False], ids=["from a held file", "from a published one"])
@pytest.mark.parametrize(
    "xml", [EMPTY, CENTS, NO_PRO, RENAMED], ids=["emptied", "magnitude", "fill_rate", "renamed"]
)
def test_relearn_does_not_publish_files_that_are_held_for_other_faults(carrier, xml, rerun, size):
    carrier.send_until_held(xml * size)
    carrier.baseline = relearn(carrier.arrived(INVOICE, True), carrier.baseline)
    if rerun:
        assert carrier.send(INVOICE, seen_before=True).action == "unchanged"
    assert carrier.send(xml * size, seen_before=True).action == "hold"
