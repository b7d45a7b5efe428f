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


@pytest.mark.parametrize("segment", ["L3*50*{}", "CD3*{}*50"])
@pytest.mark.parametrize(("kind", "weight"), [("", 50), ("FR", 50), ("T", None), ("F", None)])
def test_a_summarys_or_a_packages_tare_or_deficit_is_not_the_weight(segment, kind, weight):
    segments = f"LX*1 L1****300 {segment.format(kind)}"
    assert invoice(segments, mapping="extends: x12\ndefault_unit: lb")["weight_lbs"] == weight


def test_l11_gives_the_references_of_later_releases():
    one = invoice("L11*P*CN L11*0042*11 LX*1 L1****300")
    assert (one["pro_number"], one["account_number"]) == ("P", "0042")
    two = invoice("LX*1 L11*A*CN L1****100 LX*2 L11*B*2I L1****200")
    assert [shipment["pro_number"] for shipment in two["shipments"]] == ["A", "B"]


def pick(members, *fields):
    return [tuple(member[field] for field in fields) for member in members]


WHOLE = """ITD*01*****20260403 R3*ABCD*B**R******XP N9*BM*B-1 L11*P-2*PO N9*ZZ*NA G62*35*20260306
  [N1*BT*Payer*25*42 N3*Main*Suite N4*Reno*NV*89501*US ] [N1*RI*Factor ] [N7*UTLX*666955 ]
  [LX*1 L5*1*Nuts*93490 L5*2*Bolts L0*1*1234*DM*800*G***2***L L0*2***200*G***1***L
  L1*1*0.2*PM*100 L1*2*5*FR*200****LFT L4*100*50*25.4*C L7*1******70 L7*2******125 ]"""


@pytest.mark.parametrize("segments", [WHOLE, WHOLE.replace("[", "").replace("]", "")])
def test_a_bills_audit_facts_are_the_same_in_and_out_of_loops(segments):
    record = invoice(segments)
    facts = ("due_date", "delivery_date", "mode", "service", "pieces", "distance_miles")
    assert [str(record[name]) for name in facts] == [
        *("2026-04-03", "2026-03-06", "rail", "XP", "3", "1234.0")
    ]
    assert pick(record["references"], "type", "number", "code") == [
        ("bill_of_lading", "B-1", "BM"),
        ("purchase_order", "P-2", "PO"),
        ("other", "BOL", "B303"),
        ("equipment", "UTLX666955", None),
    ]
    assert pick(record["parties"], "role", "name", "id", "street", "country") == [
        ("buyer", "Payer", "42", "Main, Suite", "US"),
        ("payee", "Factor", None, None, None),
    ]
    assert pick(
        record["items"], "description", "commodity_code", "freight_class", "weight_lbs"
    ) == [
        ("Nuts", "93490", 70, 800),
        ("Bolts", None, 125, 200),
    ]
    assert record["items"][1]["height_in"] == pytest.approx(10)
    assert charges(record, "rate_basis", "accessorial") == [("PM", None), ("FR", "liftgate")]
    assert record["flags"] == []


def test_a_charge_has_the_quantity_that_its_lading_line_was_rated_as():
    record = invoice("LX*1 L0*1*500*LB L1*1*20*PH*100 L1*2***100 LX*2 L1*1***100")
    assert charges(record, "quantity", "unit") == [(500, "LB"), (None, None), (None, None)]
    assert (record["weight_lbs"], record["billed_weight_lbs"]) == (None, 500)


@pytest.mark.parametrize(
    "weights",
    ["L0*1***9*G******L L0*1***12*B******L", "L0*1***12*B******L L10*9*N*L", "L0*1***9 L3*12*A1"],
)
def test_a_billed_weight_is_never_the_actual_one(weights):
    record = invoice(f"LX*1 L1****300 {weights}", mapping="extends: x12\ndefault_unit: lb")
    assert (record["weight_lbs"], record["billed_weight_lbs"]) == (9, 12)


def test_a_plant_without_a_postal_code_does_not_take_its_head_offices():
    record = invoice("N1*SH*office N4***10001*US N1*SF*plant N4*Fresno LX*1 L1****300")
    assert (record["origin_zip"], record["origin_country"]) == (None, None)


def test_stops_are_parties_and_give_the_lane_only_where_the_heading_has_none():
    stops = "S5*1*CL N1*SF*a N4***1 S5*2*PU N1*ST*b N4***2 S5*3*CU N1*ST*c N4***3 LX*1 L1****300"
    record = invoice(f"N1*CN*end N4***9 {stops}")
    assert (record["origin_zip"], record["dest_zip"]) == ("1", "9")
    assert [role for (role,) in pick(record["parties"], "role")] == ["consignee", *["stop"] * 3]
    assert invoice(stops)["dest_zip"] == "3"


@pytest.mark.parametrize(
    ("code", "more", "total", "purpose"),
    [
        ("", "B2A*00", 300, "original"),
        ("", "B2A*07", 300, "copy"),
        ("", "B2A*05", 300, "replacement"),
        ("BD", "B2A*04", 300, "supplement"),
        ("CO", "", 300, "replacement"),
        ("CO", "", -300, "supplement"),
        ("CA", "", -300, "cancellation"),
        ("MB", "", 300, "original"),
    ],
)
def test_the_correction_indicator_and_the_sets_purpose_give_the_purpose(code, more, total, purpose):
    start = f"B3**9**PP**260304*{total}*{code}***ABCD"
    assert invoice(f"{more} LX*1 L1****{total}", start=start)["purpose"] == purpose


def test_a_tax_that_only_its_words_name_is_tax():
    assert invoice("LX*1 L1****200 L1****100********GST")["tax_amount"] == 1


def test_a_carriers_paths_by_segment_and_element_still_work_beside_the_short_ones():
    own = "extends: x12\nshipments: {service: \".//segment[@Id='N9']/element[@Id='N903']\"}"
    record = invoice("[LX*1 N9*CN*A*x L1****100 ] [LX*2 N9*CN*B*y L1****200 ]", mapping=own)
    assert pick(record["shipments"], "service") == [("x",), ("y",)]
