import pytest

from tests.formats.edi import interchange
from tests.harness.extraction import charges, flags, kilograms, read

B3 = "B3**9*BOL*PP**260304*300****ABCD"


def invoice(segments, kind="210", mapping="x12", start=B3):
    return read(interchange((kind, f"{start} {segments}")), mapping).only


@pytest.mark.parametrize(
    "groups",
    [
        "LX*1 N9*AW*A N1*CN*x N4***11111 L1****100 LX*2 N9*AW*B N1*CN*y L1****200",
        "[LX*1 N9*AW*A [N1*CN*x N4***11111 ] L1****100 ] [LX*2 N9*AW*B [N1*CN*y ] L1****200 ]",
        "[LX*1 ] N9*CN*A L1****100 [N1*CN*x N4***11111 ] [LX*2 ] N9*CN*B L1****200",
    ],
    ids=["flat", "loops", "loops that hold only their LX"],
)
def test_groups_with_their_own_numbers_are_shipments(groups):
    record = invoice(f"N1*SH*holder N4***99999 {groups} L3*****300 L1****0", "110")
    lanes = [(s["pro_number"], s["origin_zip"], s["dest_zip"]) for s in record["shipments"]]
    assert lanes == [("A", None, "11111"), ("B", None, None)]
    assert charges(record, "amount", "shipment_index") == [(1, 0), (2, 1), (0, None)]
    assert (record["pro_number"], record["origin_zip"], record["flags"]) == (None, None, [])


@pytest.mark.parametrize(("number", "pro"), [("", "BOL"), ("N9*CN*P", "P"), ("N9*CN*NA", "BOL")])
def test_groups_without_numbers_of_their_own_are_one_shipment(number, pro):
    lines = f"LX*1 {number} L0*1***10*G******L L1****100 LX*2 {number} L0*2***5*G******L L1****200"
    record = invoice(lines)
    assert (record["shipments"], record["pro_number"], record["weight_lbs"]) == ([], pro, 15)


def test_a_party_without_an_address_does_not_borrow_the_next():
    record = invoice("N1*SH*a N1*CN*b N4***22222 LX*1 L1****300")
    assert (record["origin_zip"], record["dest_zip"]) == (None, "22222")


def test_a_weight_listed_as_gross_and_as_billed_counts_once():
    record = invoice("LX*1 L0*1***10*G******K L0*1***25*B******K L1****300")
    assert record["weight_lbs"] == kilograms(10)


def test_a_weight_without_a_unit_is_flagged_until_the_carrier_names_one():
    segments = "LX*1 L1****300 L3*10*G"
    assert flags(invoice(segments)) == ["weight_lbs:unknown_unit"]
    in_kilograms = invoice(segments, mapping="extends: x12\ndefault_unit: kg")
    assert (in_kilograms["weight_lbs"], in_kilograms["flags"]) == (kilograms(10), [])


def test_the_invoices_unit_serves_shipments_that_state_none():
    groups = "LX*1 N9*CN*A L0*1***10*G L1****100 LX*2 N9*CN*B L0*2***7*G******L L1****200"
    record = invoice(groups, start="B3**9**PP*K*260304*300****ABCD")
    assert [shipment["weight_lbs"] for shipment in record["shipments"]] == [kilograms(10), 7]


def test_different_classes_belong_to_the_items():
    assert invoice("LX*1 L1****300 L7*1******92.5")["freight_class"] == 92.5
    two = invoice("LX*1 L1****300 L7*1******70 LX*2 L7*2******85")
    assert [item["freight_class"] for item in two["items"]] == [70, 85]
    assert (two["freight_class"], two["flags"]) == (None, [])


def test_taxes_are_summed_from_both_kinds_of_charge_and_postage_is_none():
    record = invoice("LX*1 L1****100****080 L1****50****PST L1****100****TTS ACS*50*750")
    assert charges(record, "category") == [("freight",), ("other",), ("tax",), ("tax",)]
    assert record["tax_amount"] == 1.5


@pytest.mark.parametrize("segment", ["B2A*03", "B2A*17", "B3A*CN"])
def test_a_cancellation_or_a_credit_with_a_positive_total_is_not_payable(segment):
    record = invoice(f"{segment} LX*1 L1****300")
    assert record["total_amount"] is None
    assert "total_amount:unknown_code" in flags(record)


@pytest.mark.parametrize(
    ("kinds", "weight"),
    [
        ("N T", 10),
        ("N A1", 10),
        ("F A3", 20),
        ("A3 A2", 20),
        ("B E", 20),
        ("N N", 30),
        ("B F", None),
    ],
)
def test_only_weights_of_the_load_are_summed(kinds, weight):
    first, second = kinds.split()
    record = invoice(f"LX*1 L0*1***10*{first}******L L0*1***20*{second}******L L1****300")
    assert record["weight_lbs"] == weight


def test_l11_gives_the_references_of_later_releases():
    one = invoice("L11*P*CN L11*0042*11 LX*1 L1****300")
    assert (one["pro_number"], one["account_number"]) == ("P", "0042")
    two = invoice("LX*1 L11*A*CN L1****100 LX*2 L11*B*2I L1****200")
    assert [shipment["pro_number"] for shipment in two["shipments"]] == ["A", "B"]
