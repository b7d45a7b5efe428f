"""Sources and their options."""

import re
from decimal import Decimal

import pytest

from freightfeed.errors import ConfigError
from tests.harness.extraction import flags, kilograms, mapping_of, read

LOOKUPS = {"t": {"a": "one", " b ": "", "*": "rest"}, "strict": {"a": "one"}}
LOOKUPS |= {"u": {"K": "kg"}, "sign": {"x": "C"}}


def value(field, source, body, settings=""):
    """The field's value, or its flag's code."""
    used = {
        name: table for name, table in LOOKUPS.items() if re.search(rf"lookup: {name}\b", source)
    }
    mapping = f"record: I\nrequired: []\nlookups: {used}\n{settings}\nfields:\n  {field}: {source}"
    record = read(f"<I>{body}</I>", mapping).only
    if record["flags"]:
        assert record[field] is None
        return "!" + ",".join(flag["code"] for flag in record["flags"])
    return record[field]


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("A", "<A>\u00a0 007\n</A>", "007"),
        ("A", "<A> </A>", "!missing"),
        ("{path: A, optional: true}", "", None),
        ("[B, A]", "<A>a</A><B>b</B>", "b"),
        ("[B, A]", "<A>a</A><B/>", "a"),
        ("[B, A]", "<A>a</A><B>1</B><B>2</B>", "!ambiguous"),
        ("{value: x}", "", "x"),
        ("{path: A, default: x}", "", "x"),
        ("{path: A, null_values: [N/A]}", "<A>n/a</A>", "!missing"),
        ("{path: [A, B], null_values: N/A}", "<A>N/A</A><B>b</B>", "b"),
        ("{join: [A, {value: x}, B], separator: '-'}", "<A>a</A><B>b</B>", "a-x-b"),
        ("{join: [A, B]}", "<A>a</A>", "!missing"),
        ("{join: [{path: A, optional: true}, B], separator: '-'}", "<B>b</B>", "b"),
        ("A", "<A>a</A><A> a</A><A/>", "a"),
        ("A", "<A>a</A><A>b</A>", "!ambiguous"),
        ("{path: A, pick: first}", "<A/><A>a</A><A>b</A>", "a"),
        ("{path: A, pick: last}", "<A>a</A><A>b</A><A/>", "b"),
        ("{path: A, pick: first}", "<A>a</A><A><Unreadable/></A>", "a"),
        ("A", "<A><B>1</B><C>2</C></A>", "!ambiguous"),
        ("A[1]", "<A>1<B/>2</A>", "!ambiguous"),
        ("A", "<A>1<!-- -->2<?pi?>3<![CDATA[&]]>&amp;</A>", "123&&"),
        ("{path: A, lookup: t}", "<A>A</A>", "one"),
        ("{path: A, lookup: t}", "<A>z</A>", "rest"),
        ("{path: A, lookup: t}", "<A>b</A>", "!missing"),
        ("{path: A, lookup: strict, default: x}", "<A>z</A>", "!unknown_code"),
        ("[{path: A, when: C}, B]", "<A>a</A><B>b</B>", "b"),
        ("substring-after(A, '-')", "<A>x-1</A>", "1"),
        ("Q[K = 'pro']/V", "<Q><K>X</K><V>1</V></Q><Q><K>PRO</K><V>2</V></Q>", "2"),
    ],
)
def test_a_text_is_read_by_its_source(source, body, expected):
    assert value("pro_number", source, body) == expected


@pytest.mark.parametrize("text", ["DÉJÀ PAYÉ", "déjà\u00a0payé", "déjà\n  payé", "de\u0301jà payé"])
def test_a_code_is_found_however_its_spaces_and_accents_are_typed(text):
    table, body = "{déjà payé: paid, '*': open}", f"<A>{text}</A>"
    mapping = "{record: I, required: [], lookups: {t: %s}, fields: {service: {path: A, lookup: t}}}"
    assert read(f"<I>{body}</I>", mapping % table).only["service"] == "paid"
    assert value("service", "{path: A, null_values: [déjà payé]}", body) == "!missing"


PRODUCT = "{multiply: [A, B]}"
SIGNED = "{path: A, negate_when: {path: S, is: C, otherwise: D}}"


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("{path: A, pick: sum}", "<A>0.1</A><A>0.2</A>", Decimal("0.3")),
        ("{path: A, pick: sum}", "<A>1</A><A>x</A>", "!bad_number"),
        ("{path: A, pick: sum}", "<A>999999999999</A><A>1</A>", "!excess_precision"),
        ("{path: A, pick: sum}", "", "!missing"),
        ("A", "<A>1.0</A><A>1.00</A>", 1),
        ("[A, B]", "<A>0</A><B>1</B>", 0),
        ("[A, B]", "<A>x</A><B>1</B>", "!bad_number"),
        ("{path: A, default: 0}", "<A>x</A>", "!bad_number"),
        ("{path: A, default: 1.5, implied_decimals: 2}", "", Decimal("1.5")),
        ("{add: [A, {path: B, negate_when: true()}]}", "<A>3</A><B>1</B>", 2),
        ("{add: [A, B]}", "<A>3</A>", "!missing"),
        ("{add: [A, {path: B, optional: true}]}", "<A>3</A>", 3),
        (PRODUCT, "<A>3</A><B>0.1</B>", Decimal("0.3")),
        (PRODUCT, "<A>-3</A><B>0.333</B>", Decimal("-0.999")),
        (PRODUCT, "<A>10000000</A><B>0.0000000012</B>", Decimal("0.012")),
        (PRODUCT, "<A>0.5</A><B>0.000001</B>", Decimal("0.000001")),
        (PRODUCT, "<A>-0.5</A><B>0.000001</B>", Decimal("-0.000001")),
        (PRODUCT, "<A>0.49</A><B>0.000001</B>", 0),
        (PRODUCT, "<A>3</A>", "!missing"),
        (PRODUCT, "<A>3</A><B>x</B>", "!bad_number"),
        (PRODUCT, "<A>3</A><A>4</A><B>1</B>", "!ambiguous"),
        (PRODUCT, "<A>1000000</A><B>1000000</B>", "!excess_precision"),
        (PRODUCT, "<A>3 USD</A><B>2 EUR</B>", "!other_currency"),
        ("{multiply: [A, {path: B, optional: true}]}", "<A>3</A>", 3),
        ("{multiply: [A, {value: 0.01}], decimal_separator: ','}", "<A>2,5</A>", Decimal("0.025")),
        (f"{{path: [T, {PRODUCT}], implied_decimals: 2}}", "<A>3</A><B>2</B>", 6),
        ("{join: [A, B], separator: .}", "<A>3</A><B>05</B>", Decimal("3.05")),
        ("A", "<A><Net>10</Net><Tax>2</Tax></A>", "!bad_number"),
        (SIGNED, "<A>3</A><S> c</S>", -3),
        (SIGNED, "<A>3</A><S>D</S>", 3),
        (SIGNED, "<A>3</A><S>X</S>", "!unknown_code"),
        (SIGNED, "<A>3</A>", "!missing"),
        (SIGNED.replace("D}", "[D, '']}"), "<A>3</A>", 3),
        (SIGNED.replace("D}", "D, lookup: sign}"), "<A>3</A><S>x</S>", -3),
        (SIGNED.replace("D}", "D, unless: A < 0}"), "<A>-3</A><S>C</S>", -3),
        (SIGNED.replace("D}", "D, ambiguous_when: A < 0}"), "<A>-3</A><S>C</S>", "!ambiguous"),
        (SIGNED.replace("D}", "D, ambiguous_when: A < 0}"), "<A>-3</A><S>D</S>", -3),
    ],
)
def test_an_amount_is_read_by_its_source(source, body, expected):
    assert value("total_amount", source, body) == expected


def test_a_product_is_a_count_or_a_measure_where_its_field_is():
    body = "<A>3</A><B>1.5</B><C>4</C>"
    assert value("pieces", "{multiply: [B, C]}", body) == 6
    assert value("pieces", PRODUCT, body) == "!bad_number"
    weight = value("weight_lbs", "{multiply: [A, B], unit: {value: kg}}", body)
    assert weight == pytest.approx(4.5 / 0.45359237)


def test_an_option_that_a_product_would_ignore_is_an_error():
    with pytest.raises(ConfigError, match="on the factor that needs it"):
        value("total_amount", "{multiply: [A, B], implied_decimals: 2}", "")


OWN = "{path: P/W, unit: P/W/@u, pick: sum}"
BESIDE = "{path: P/W, unit: P/U, pick: sum}"
ONE_OF_EACH = pytest.approx(1 + 1 / 0.45359237)


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("W", "<W>5</W>", 5),
        ("{path: W, default_unit: kg}", "<W>5</W>", kilograms(5)),
        ("{path: W, unit: {value: kg}}", "<W>5</W>", kilograms(5)),
        ("{path: W, unit: U}", "<W>5</W><U> Kg. </U>", kilograms(5)),
        ("{path: W, unit: U}", "<W>5</W><U>ton</U>", "!unknown_unit"),
        ("{path: W, unit: U}", "<W>5</W>", "!unknown_unit"),
        ("{path: W, unit: U, default_unit: oz}", "<W>32</W>", 2),
        ("{path: W, unit: {path: U, lookup: u}}", "<W>5</W><U>k</U>", kilograms(5)),
        ("{path: W, unit: {path: U, lookup: u}}", "<W>5</W><U>q</U>", "!unknown_unit"),
        (OWN, "<P><W u='kg'>1</W></P><P><W u='lb'>1</W></P>", ONE_OF_EACH),
        (OWN, "<P><W u='kg'>1</W></P><P><W>1</W></P>", "!unknown_unit"),
        (OWN.replace("P/", ".//"), "<W u='kg'>1</W><P><W u='lb'>1</W></P>", ONE_OF_EACH),
        (BESIDE, "<P><W>1</W><U>kg</U></P><P><U>lb</U><W>1</W></P>", ONE_OF_EACH),
        (BESIDE, "<P><W>1</W></P><P><U>kg</U></P>", "!unknown_unit"),
        ("{path: P/@w, unit: P/@u}", "<P w='1'/><P u='kg'/>", "!unknown_unit"),
        ("{path: P/@w, unit: P/@u, pick: last}", "<P w='1' u='kg'/><P w='2' u='lb'/>", 2),
        ("{path: P/W, unit: [P/U, U], pick: sum}",
         "<U>lb</U><P><W>1</W><U>kg</U></P><P><W>1</W></P>", ONE_OF_EACH),
        ("{path: W, unit: W/@u}", "<W u='kg'>9300</W><W u='tne'>9.3</W>", kilograms(9300)),
        ("{path: W, unit: W/@u}", "<W u='kg'>1</W><W u='lb'>1</W>", "!ambiguous"),
    ],
)  # fmt: skip
def test_a_weight_is_converted_by_its_own_unit(source, body, expected):
    assert value("weight_lbs", source, body) == expected


@pytest.mark.parametrize(
    ("field", "source", "body"),
    [
        ("weight_lbs", "W", "<W unit='kg'>100</W>"),
        ("weight_lbs", "W", "<W UOM='t'>100</W>"),
        ("weight_lbs", "W", "<W QuantityUnitCode='KGM'>100</W>"),
        ("weight_lbs", "W", "<W>100</W><weight_unit>K</weight_unit>"),
        ("weight_lbs", "W", "<W unit=''>100</W><Unit>kg</Unit>"),
        ("weight_lbs", "Weight/V", "<Weight><V>100</V><Unit>t</Unit></Weight>"),
        ("weight_lbs", "P/@w", "<P w='100' unitOfMeasure='kg'/>"),
        ("weight_lbs", "[V, W]", "<W unit='kg'>100</W>"),
        ("weight_lbs", "{add: [V, W]}", "<V>1</V><W unit='kg'>100</W>"),
        ("weight_lbs", "{path: W, pick: sum}", "<W unit='lb'>1</W><W unit='kg'>1</W>"),
        ("weight_lbs", "{path: W, default_unit: kg}", "<W unit='lb'>100</W>"),
        ("weight_lbs", "{path: W, unit: U, default_unit: kg}", "<W unit='lb'>100</W>"),
        ("weight_lbs", "{path: W, unit: W/@u, default_unit: kg}", "<W unit='lb'>100</W>"),
        ("billed_weight_lbs", "W", "<W unitCode='KGM'>100</W>"),
        ("distance_miles", "D", "<D units='km'>100</D>"),
        ("volume_ft3", "V", "<V unit='m3'>100</V>"),
    ],
)
def test_a_stated_unit_that_is_not_the_assumed_one_is_flagged(field, source, body):
    assert value(field, source, body) == "!unknown_unit"


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("W", "<W unit=' LBS. '>5</W>", 5),
        ("W", "<W unit='kg'>0</W>", 0),
        ("W", "<W type='G' code='kg' handlingUnit='PLT' unitCodeListID='6411'>5</W>", 5),
        ("W", "<W>5</W><Unit>PCS</Unit><RateUnit>kg</RateUnit><Size unit='kg'/>", 5),
        ("W", "<W unit='lb'>5</W><Unit>kg</Unit>", 5),
        ("{path: W, pick: first}", "<W unit='lb'>5</W><W unit='kg'>2.3</W>", 5),
        ("{path: W, default_unit: kg}", "<W unit='KGM'>5</W>", kilograms(5)),
        ("{path: W, unit: U, default_unit: lb}", "<W unit='kg'>5</W><U>kg</U>", kilograms(5)),
        ("{path: W, unit: {value: lb}}", "<W>5</W><Unit>kg</Unit>", 5),
        ("{path: string(W), unit: U, default_unit: kg}", "<W>5</W>", kilograms(5)),
    ],
)
def test_a_unit_that_agrees_or_describes_something_else_changes_nothing(source, body, expected):
    assert value("weight_lbs", source, body) == expected


def test_a_members_measure_is_checked_against_the_unit_of_its_parent():
    mapping = "record: I\nrequired: []\nfields: {}\nitems: {each: Size/L, length_in: .}"
    record = read("<I><Size unit='cm'><L>30</L></Size><Size><L>9</L></Size></I>", mapping).only
    assert [item["length_in"] for item in record["items"]] == [None, 9]
    assert [(f["code"], f["raw"]) for f in record["flags"]] == [("unknown_unit", "cm")]


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("currency", "usd", "USD"),
        ("currency", "$", "!unknown_code"),
        ("dest_country", "mex", "MX"),
        ("dest_country", "no", "NO"),
        ("dest_country", "Germany", "!unknown_code"),
        ("document_type", "Credit_Note", "credit_note"),
        ("document_type", "bill", "!unknown_code"),
    ],
)
def test_a_code_takes_its_standard_form(field, text, expected):
    assert value(field, "A", f"<A>{text}</A>") == expected


def test_a_value_out_of_range_is_kept_and_flagged():
    mapping = "record: I\nrequired: []\nfields: {freight_class: {path: C, min: 50, max: 500}}"
    found = read("<B><I><C>50</C></I><I><C>775</C></I></B>", mapping)
    assert found.column("freight_class") == [50, 775]
    assert list(map(flags, found.records)) == [[], ["freight_class:out_of_range"]]


PREFIXED = "namespaces: {a: 'urn:a', b: 'urn:b'}\nrecord: I\nrequired: []\nfields:\n  pro_number: "


@pytest.mark.parametrize(
    ("source", "body", "expected", "raised"),
    [
        ("b:P", "<z:P xmlns:z='urn:b'>1</z:P>", "1", []),
        ("b:P", "<P>1</P>", None, ["pro_number:namespace_miss"]),
        ("{path: 'b:P', optional: true}", "<P>1</P>", None, ["pro_number:namespace_miss"]),
        ("{path: 'b:P', default: x}", "<P>1</P>", None, ["pro_number:namespace_miss"]),
        ("b:P", "", None, ["pro_number:missing"]),
        ("['b:P', 'a:P']", "<P>1</P>", "1", []),
        ("b:P", "<b:P>1</b:P>", "1", ["record:namespace_miss"]),
        ("P\nline_items: {each: 'b:L', amount: .}", "<P>1</P><L>1</L>", "1",
         ["line_items:namespace_miss"]),
    ],
)  # fmt: skip
def test_a_prefixed_name_matches_only_its_namespace(source, body, expected, raised):
    record = read(f"<I xmlns='urn:a'>{body}</I>", PREFIXED + source).only
    assert (record["pro_number"], flags(record)) == (expected, raised)


def test_a_prefixed_generic_name_reaches_through_a_wrapper():
    mapping = """
    record: I
    required: []
    namespaces: {p: "urn:p"}
    named_by: {S: "@Id"}
    see_through: L
    fields: {invoice_id: "p:A"}
    """
    assert read('<I xmlns="urn:p"><L><S Id="A">1</S></L></I>', mapping).only["invoice_id"] == "1"


@pytest.mark.parametrize("convention", ["", "currency_at: '@currency'"])
def test_a_charge_whose_two_currencies_disagree_is_in_neither(convention):
    mapping = "record: I\nrequired: []\nfields: {currency: {value: EUR}}\n"
    mapping += f"line_items: {{each: L, amount: .}}\n{convention}"
    [charge] = read('<I><L currency="EUR">9 GBP</L></I>', mapping).only["line_items"]
    assert charge["amount"] is charge["original_amount"] is charge["original_currency"] is None


@pytest.mark.parametrize(
    ("body", "total", "raws"),
    [
        ("<A>5</A>", 5, []),
        ("<A>5</A><Held> </Held>", 5, []),
        ("<A>5</A><Held>yes</Held><Released/>", 5, []),
        ("<A>5</A><Held>yes</Held>", None, ["yes"]),
        ("<A>5</A><Held>yes</Held><Held>no</Held>", None, ["yes | no"]),
    ],
)
def test_a_source_with_a_flag_raises_it_where_its_path_finds_a_text(body, total, raws):
    flag = "{path: Held, when: not(Released), flag: ambiguous, hint: on hold}"
    mapping = f"record: I\nrequired: []\nfields:\n  total_amount: [{flag}, A]"
    record = read(f"<I>{body}</I>", mapping).only
    expected = {"field": "total_amount", "code": "ambiguous", "hint": "on hold"}
    assert record["total_amount"] == total
    assert record["flags"] == [expected | {"raw": raw} for raw in raws]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("{path: A, flag: ambiguous}", "flag and hint go together"),
        ("{path: A, hint: why}", "flag and hint go together"),
        ("{value: x, flag: ambiguous, hint: why}", "a flag needs one path"),
        ("{path: A, flag: repeat, hint: why}", "unknown_code"),
    ],
)
def test_a_flag_needs_a_path_a_hint_and_a_code_for_a_null_value(source, problem):
    with pytest.raises(ConfigError, match=problem):
        mapping_of(f"record: I\nrequired: []\nfields:\n  invoice_id: {source}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oil 5", "oil"),
        ("Oil drums", None),
        ("Gas levy for May", "oil"),
        ("Haul to Leeds", "haul"),
        ("Haul gas fee", "oil"),
        ("Gas fee on haul", "oil"),
        ("Haul to Gas Fee Lane", None),
    ],
)
def test_an_entry_of_words_may_be_a_whole_text_have_alternatives_or_be_open_ended(text, expected):
    table = """{oil: [^oil$, oil|gas fee|levy], haul: ["...", haul]}"""
    mapping = f"record: I\nrequired: []\nlookups: {{t: {table}}}\nfields:\n  service: words('t', A)"
    assert read(f"<I><A>{text}</A></I>", mapping).only["service"] == expected
