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


def coded(codes, total=300):
    """An invoice with these segments. `B308*CO` stands for that element of its B3."""
    correction = next((each[5:] for each in codes.split() if each.startswith("B308")), "")
    others = " ".join(each for each in codes.split() if not each.startswith("B308"))
    start = f"B3**9**PP**260304*{total}*{correction}***ABCD"
    return invoice(f"{others} LX*1 L1****{total}", start=start)


@pytest.mark.parametrize(
    ("codes", "total", "purpose", "kind"),
    [
        ("B2A*00", 300, "original", "invoice"),
        ("B3A*SM", 300, "original", "invoice"),
        ("B308*MB", 300, "original", "invoice"),
        ("B308*MB", -300, "original", "credit_note"),
        ("B3A*CE", -300, "original", "credit_note"),
        ("B2A*05", 300, "replacement", "correction"),
        ("B2A*CO", 300, "replacement", "correction"),
        ("B3A*RE", 300, "replacement", "correction"),
        ("B308*CO B2A*00 B3A*SS", 300, "replacement", "correction"),
        ("B308*MB B2A*05", 300, "replacement", "correction"),
        ("B3A*SV", 300, "supplement", "correction"),
        ("B308*BD B2A*04", 300, "supplement", "correction"),
        ("B308*CO", -300, "supplement", "credit_note"),
        ("B2A*04", -300, "supplement", "credit_note"),
        ("B308*CA", -300, "cancellation", "credit_note"),
        ("B308*CA", 0, "cancellation", "correction"),
    ],
)
def test_the_three_codes_give_the_purpose_and_the_type(codes, total, purpose, kind):
    record = coded(codes, total)
    assert (record["purpose"], record["document_type"], flags(record)) == (purpose, kind, [])
    assert record["total_amount"] == record["amount_due"] == total / 100


@pytest.mark.parametrize(
    ("codes", "purpose"),
    [
        *((f"B308*{code}", "cancellation") for code in ("BO", "CA", "CM", "CT")),
        *((f"B2A*{code}", "cancellation") for code in ("01", "03", "17", "46")),
        ("B308*RB B2A*01", "cancellation"),
        ("B2A*07", "copy"),
        ("B2A*22", "copy"),
        ("B3A*DU", "copy"),
        ("B308*BD B3A*DU", "copy"),
        ("B308*CA B2A*07", "copy"),
        ("B2A*24", "pro_forma"),
        ("B3A*P1 B2A*00", "pro_forma"),
        ("B308*PD B2A*04", "reminder"),
        ("B3A*SB", "reminder"),
        ("B2A*44", "rejected"),
        ("B2A*77", "test"),
        ("B3A*38", "test"),
    ],
)
def test_a_document_that_must_not_be_paid_keeps_its_amounts_and_says_so(codes, purpose):
    record = coded(codes)
    assert (record["purpose"], record["total_amount"]) == (purpose, 3)
    assert flags(record) == ["record:not_payable"]


@pytest.mark.parametrize("total", [300, -300])
@pytest.mark.parametrize(
    "codes", ["B308*NC", "B2A*21", "B2A*ZZ", "B3A*QQ", "B3A*QQ B308*CO", "B308*QQ B2A*00"]
)
def test_a_code_that_is_not_listed_leaves_no_purpose_and_no_amount(codes, total):
    record = coded(codes, total)
    assert (record["purpose"], record["total_amount"], record["amount_due"]) == (None, None, None)
    assert {"purpose:unknown_code", "total_amount:unknown_code"} <= set(flags(record))


def test_a_carrier_can_list_a_code_of_its_own():
    own = "extends: x12\nlookups: {type_purpose: {QQ: supplement}}"
    record = invoice("B3A*QQ LX*1 L1****300", mapping=own)
    assert (record["purpose"], record["total_amount"], flags(record)) == ("supplement", 3, [])


@pytest.mark.parametrize("code", ["CC", "CE", "CG", "CN", "CR", "MC"])
def test_a_credit_with_a_positive_total_has_no_amount_to_pay(code):
    record = coded(f"B3A*{code}")
    assert (record["document_type"], record["amount_due"]) == ("credit_note", None)
    assert "total_amount:ambiguous" in flags(record)


@pytest.mark.parametrize(
    ("indicator", "purpose", "raised"),
    [
        ("P", "cancellation", []),
        ("T", "test", ["record:not_payable"]),
        ("I", "copy", ["record:not_payable"]),
        ("X", None, ["purpose:unknown_code"]),
    ],
)
def test_only_a_production_interchange_has_its_documents_own_purposes(indicator, purpose, raised):
    file = interchange(("210", "B3**9**PP**260304*-300*CA***ABCD LX*1 L1****-300"))
    file = file.replace("<interchange>", f'<interchange TestIndicator="{indicator}">')
    record = read(file, "x12").only
    assert (record["purpose"], flags(record)) == (purpose, raised)


@pytest.mark.parametrize(
    ("terms", "net", "prepaid", "due", "raised"),
    [
        ("CC", 200, 100, 2, []),
        ("PP", 300, 300, 3, []),
        ("MX", 300, 0, 3, []),
        ("CC", 300, 100, None, ["amount_due:ambiguous"]),
        ("CC", 300, 300, None, ["amount_due:ambiguous"]),
        ("NC", 300, "", None, ["amount_due:ambiguous"]),
        ("NR", 300, "", None, ["amount_due:ambiguous"]),
        ("QQ", 300, "", 3, ["freight_terms:unknown_code"]),
    ],
)
def test_the_amount_due_is_flagged_where_the_bill_contradicts_it(terms, net, prepaid, due, raised):
    start = f"B3**9**{terms}**260304*{net}****ABCD"
    record = invoice(f"LX*1 L1****300 L3*****300**{prepaid}", start=start)
    assert (record["amount_due"], flags(record)) == (due, raised)


IN_POUNDS = "extends: x12\ndefault_unit: lb"


@pytest.mark.parametrize(
    ("lines", "weight", "billed", "pieces"),
    [
        ("L0*1***800*G***2 LX*2 L0*2***200*N***1", 1000, None, 3),
        ("L0*1***800*G***2 L0*2***200*E***1", 1000, None, 3),
        ("L0*1***800*G***2 LX*2 L0*1***200*N***1", 1000, None, 3),
        ("L0*1***800*G***2 L0*1***700*N***2 LX*2 L0*2***200*N***1", 1000, None, 3),
        ("L0*1***800*A3***2 L0*1***700*E***2", 800, None, 2),
        ("L0*1***800*A3***2 L0*1***850*RN***2", 850, None, 2),
        ("L0*1***800*G***2 L10*800*G", 800, None, 2),
        ("L0*1***800*G***2 L0*1***200*G***1", 1000, None, 3),
        ("L0*1***300*G***6 L0*1***750*B***6", 300, 750, 6),
        ("L0*1***300*G L0*1***750*B***6 L0*1***700*A1***6", 300, 750, 6),
        ("L0*1***300*G***6 LX*2 L0*2***750*B***6", 300, 750, 6),
        ("L0*1***750*B***6 LX*2 L0*2***50*A1***1", None, 800, 7),
        ("L0*1*******6 LX*2 L0*2*******1", None, None, 7),
    ],
)
def test_each_lading_line_counts_once(lines, weight, billed, pieces):
    record = invoice(f"LX*1 {lines} L1****300", mapping=IN_POUNDS)
    facts = [record[name] for name in ("weight_lbs", "billed_weight_lbs", "pieces", "flags")]
    assert facts == [weight, billed, pieces, []]


def test_an_items_pieces_count_once():
    record = invoice("LX*1 L0*1***300*G***6 L0*1***750*B***6 L1****300", mapping=IN_POUNDS)
    assert pick(record["items"], "weight_lbs", "pieces") == [(300, 6)]


def test_lines_of_different_kinds_keep_their_own_units():
    record = invoice("LX*1 L0*1***10*G******K LX*2 L0*2***5*N******L L1****300")
    assert record["weight_lbs"] - 5 == kilograms(10)


def test_a_reweigh_on_a_line_of_its_own_is_not_added():
    record = invoice("LX*1 L0*1***800*G LX*2 L0*2***850*RG L1****300", mapping=IN_POUNDS)
    assert (record["weight_lbs"], flags(record)) == (None, ["weight_lbs:ambiguous"])


GOODS = "L0*1***8*G******L L1****100"
DEPOT = "N1*CN*depot N4***16501"


@pytest.mark.parametrize(
    ("segments", "pro", "weight"),
    [
        (f"N9*CN*P LX*1 {GOODS} {DEPOT} LX*2 L1****200", "P", 8),
        (f"LX*1 N9*CN*P {GOODS} {DEPOT} LX*2 L5*2*FUEL L0*2*90*DM L1****200", "P", 8),
        (f"LX*1 {GOODS} {DEPOT} LX*2 L0*2***2*G******L L1****200", "BOL", 10),
        (f"N9*CN*P LX*1 {GOODS} {DEPOT} LX*2 {GOODS} {DEPOT} LX*3 L1****100", "P", 16),
    ],
    ids=["a charge", "a described charge", "more goods", "a repeated consignee"],
)
def test_a_party_in_a_loop_does_not_make_shipments_of_the_loops(segments, pro, weight):
    record = invoice(segments)
    assert (record["shipments"], record["pro_number"], record["weight_lbs"]) == ([], pro, weight)
    assert (record["dest_zip"], record["flags"]) == ("16501", [])


def test_a_loop_of_charges_beside_several_shipments_is_on_the_whole_invoice():
    record = invoice(f"LX*1 N9*CN*A {GOODS} LX*2 N9*CN*B {GOODS} LX*3 L1****100****FUE")
    assert pick(record["shipments"], "pro_number") == [("A",), ("B",)]
    assert charges(record, "shipment_index") == [(0,), (1,), (None,)]


@pytest.mark.parametrize(("heading", "second"), [("", "16501"), ("N9*CN*P", "44301")])
def test_loops_with_lanes_of_their_own_are_shipments(heading, second):
    record = invoice(f"{heading} LX*1 {DEPOT} L1****100 LX*2 N1*CN*x N4***{second} L1****200")
    assert pick(record["shipments"], "dest_zip") == [("16501",), (second,)]


def test_a_loops_shipper_wins_over_the_account_holder():
    record = invoice("N1*SH*holder N4***99999 LX*1 L1****300 N1*SH*plant N4***11111")
    assert (record["origin_zip"], record["flags"]) == ("11111", [])


@pytest.mark.parametrize(
    ("segments", "mode"),
    [
        ("N1*SH*a N4****CA N1*CN*b N4****MX", "road"),
        ("N1*BT*a N4****GB N1*CN*b N4****US", "road"),
        ("N1*CN*b N4****US CD3*****SG", "road"),
        ("N1*CN*b N4****GB", None),
        ("N1*SH*a N4****DE N1*CN*b N4****US", None),
        ("N1*CN*b N4**HI", None),
        ("N1*CN*b N4****US CD3*****ND", None),
        ("R3*ABCD*B**U", None),
        ("R3*ABCD*B**AF", "air"),
        ("R3*ABCD*B**M N1*SH*a N4****DE N1*CN*b N4****PL", "road"),
    ],
)
def test_a_210_is_by_road_only_where_nothing_speaks_against_that(segments, mode):
    record = invoice(f"{segments} LX*1 L1****300")
    assert (record["mode"], record["flags"]) == (mode, [])


@pytest.mark.parametrize(
    "filler", ["NA", "n/a", "NONE", "UNKNOWN", "TBD", "-", "0", "0000000", "XXX", "1"]
)
def test_a_filler_is_not_a_tracking_number(filler):
    assert invoice(f"N9*CN*{filler} LX*1 L1****300")["pro_number"] == "BOL"
    loops = f"LX*1 L11*{filler}*CN L1****100 LX*2 L11*P*CN L1****200"
    assert (invoice(loops)["pro_number"], invoice(loops)["shipments"]) == ("P", [])
    record = invoice("LX*1 L1****300", start=B3.replace("BOL", filler))
    assert (record["pro_number"], record["flags"]) == (None, [])


def test_the_payees_account_is_not_the_payers():
    record = invoice("N1*RI*bank N9*11*THEIRS N1*BT*payer N9*11*OURS LX*1 L1****300")
    assert record["account_number"] == "OURS"


def test_the_cargo_gives_no_category():
    record = invoice("LX*1 L5*1*DIESEL L1****100 L1****200****400****STORAGE")
    assert charges(record, "category", "accessorial") == [("freight", None), ("freight", None)]


def test_a_tax_that_only_its_words_name_is_tax():
    assert invoice("LX*1 L1****200 L1****100********GST")["tax_amount"] == 1


def test_a_carriers_paths_by_segment_and_element_still_work_beside_the_short_ones():
    own = "extends: x12\nshipments: {service: \".//segment[@Id='N9']/element[@Id='N903']\"}"
    record = invoice("[LX*1 N9*CN*A*x L1****100 ] [LX*2 N9*CN*B*y L1****200 ]", mapping=own)
    assert pick(record["shipments"], "service") == [("x",), ("y",)]
