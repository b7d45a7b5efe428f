"""Records, their charges and their shipments."""

import pytest

from tests.harness.extraction import charges, flags, read, refusal

START = "record: I\nrequired: []\nfields: {invoice_id: N}\n"


def test_records_of_several_names_are_found_at_any_depth_but_not_within_each_other():
    xml = "<B><I><N>1</N><I><N>x</N></I></I><G><H><C><N>2</N></C></H><C><N>y</N></C></G></B>"
    assert read(xml, START.replace("I\n", "[I, H/C]\n")).column("invoice_id") == ["1", "2"]


def test_skipped_records_are_counted_and_keep_their_places():
    xml = "<B><I t='x'><Odd/></I><I><N>1</N></I></B>"
    found = read(xml, START + "skip_when: '@t'")
    assert (found.column("record_index"), found.profile.skipped) == ([1], 1)
    assert set(found.profile.types["I"].paths) == {"/B/I", "/B/I/N"}


def test_a_file_without_records_is_refused_unless_the_carrier_allows_it():
    assert refusal("<B><X/></B>", START).reason == "no_records"
    assert read("<B><X/></B>", START + "allow_empty: true").records == []


def test_the_files_scac_goes_before_the_mappings():
    mapping = "record: I\nrequired: []\nscac: abcd\nfields: {scac: S}"
    found = read("<B><I><S>wxyz</S></I><I/></B>", mapping)
    assert (found.column("scac"), found.column("flags")) == (["WXYZ", "ABCD"], [[], []])


def test_charges_come_from_each_source_in_turn():
    mapping = """line_items:
      - {each: L, amount: A, description: D}
      - {each: L/Extra, amount: ., description: ../D}
      - {each: L, amount: {path: '@off', negate_when: true()}}
      - {each: Fee | L/@off, amount: .}"""
    xml = "<I><N>1</N><Fee>4</Fee><L off='3'><A>1</A><D>a <b>b</b></D><Extra>2</Extra></L></I>"
    record = read(xml, START + mapping).only
    assert charges(record, "amount", "description") == [
        (1, "a b"),
        (2, "a b"),
        (-3, None),
        (4, None),
    ]


@pytest.mark.parametrize(
    ("sources", "amounts"),
    [
        (["G/L[@t = 'a']"], [1, 3]),
        (["G[2]/L"], [3, 4]),
        (["G/L[last()]"], [2, 4]),
        (["G/L[@t = 'b']", "G/L[@t = 'a']"], [2, 4, 1, 3]),
        (["G/L[@t = 'x/y[']", "G/L"], [1, 2, 3, 4]),
        (["(G/L)[3]"], [3]),
    ],
)
def test_predicates_choose_the_charges(sources, amounts):
    lines = ", ".join(f'{{each: "{each}", amount: A}}' for each in sources)
    group = "<G><L t='a'><A>{}</A></L><L t='b'><A>{}</A></L></G>"
    xml = f"<I><N>1</N>{group.format(1, 2)}{group.format(3, 4)}</I>"
    record = read(xml, f"{START}line_items: [{lines}]").only
    assert [line["amount"] for line in record["line_items"]] == amounts


def test_a_record_field_may_read_the_charges_own_elements():
    mapping = "record: I\nrequired: []\nfields: {total_amount: {path: L/A, pick: sum}}\n"
    record = read(
        "<I><L><A>1</A></L><L><A>2</A></L></I>", mapping + "line_items: {each: L, amount: A}"
    ).only
    assert (record["total_amount"], charges(record, "amount")) == (3, [(1,), (2,)])


@pytest.mark.parametrize(("optional", "raised"), [(False, ["line_items:missing"]), (True, [])])
def test_no_charges_is_flagged_unless_they_are_optional(optional, raised):
    mapping = START + f"line_items: {{each: L, amount: A, optional: {optional}}}"
    assert flags(read("<I><N>1</N></I>", mapping).only) == raised


def test_a_negated_record_is_a_credit_note_whose_discount_is_positive():
    mapping = START + "negate_when: '@credit'\nline_items: {each: L, amount: .}"
    record = read("<I credit=''><N>1</N><L>5</L><L>-1</L></I>", mapping).only
    assert (record["document_type"], charges(record, "amount")) == ("credit_note", [(-5,), (1,)])


SHIPPED = """
record: I
required: []
fields: {pro_number: Top, origin_zip: Z}
line_items: {each: .//C, amount: .}
shipments: {%s, pro_number: P, weight_lbs: W}
"""
WRAPPERS = SHIPPED % "each: S"
RUNS = SHIPPED % "starts_at: P, ends_before: End"


@pytest.mark.parametrize(
    ("mapping", "body"),
    [
        (WRAPPERS, "<S><P>a</P><W>1</W><X><C>1</C></X></S><S><P>b</P><C>2</C></S>"),
        (RUNS, "<P>a</P><W>1</W><X><C>1</C></X><P>b</P><C>2</C><End/><W>9</W>"),
    ],
)
def test_each_charge_is_tied_to_its_shipment(mapping, body):
    record = read(f"<I><Top>t</Top><C>0</C>{body}<C>3</C></I>", mapping).only
    shipments = [(s["pro_number"], s["weight_lbs"]) for s in record["shipments"]]
    assert shipments == [("a", 1), ("b", None)]
    assert charges(record, "shipment_index") == [(None,), (0,), (1,), (None,)]
    assert (record["pro_number"], flags(record)) == (None, ["shipments[1].weight_lbs:missing"])


def test_a_lone_shipment_fills_the_top_level():
    record = read("<I><Z>9</Z><S><P>a</P><W>x</W><C>1</C></S></I>", WRAPPERS).only
    assert (record["pro_number"], record["origin_zip"], record["shipments"]) == ("a", "9", [])
    assert charges(record, "shipment_index") == [(None,)]
    assert flags(record) == ["weight_lbs:bad_number"]


def test_with_no_shipment_a_field_that_only_shipments_map_is_missing():
    record = read("<I><Top>t</Top><Z>9</Z><C>1</C></I>", WRAPPERS).only
    assert (record["pro_number"], flags(record)) == ("t", ["weight_lbs:missing"])


def test_merged_groups_share_their_values_or_are_flagged():
    groups = [("a", "1"), ("b", "1"), ("a", ""), ("b", "2"), ("", "3"), ("", "3")]
    body = "".join(f"<S><P>{pro}</P><W>{weight}</W><C>1</C></S>" for pro, weight in groups)
    record = read(f"<I>{body}</I>", SHIPPED % "each: S, merge_by: pro_number").only
    assert [shipment["weight_lbs"] for shipment in record["shipments"]] == [1, None, 3, 3]
    assert [index for (index,) in charges(record, "shipment_index")] == [0, 1, 0, 1, 2, 3]
    assert flags(record)[0] == "shipments[1].weight_lbs:ambiguous"


def test_a_lone_shipment_out_of_range_is_flagged_once():
    source = "freight_class: {path: .//K, max: 500}"
    mapping = f"record: I\nrequired: []\nfields: {{{source}}}\nshipments: {{each: S, {source}}}"
    assert flags(read("<I><S><K>775</K></S></I>", mapping).only) == ["freight_class:out_of_range"]
