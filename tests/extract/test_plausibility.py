import pytest

from freightfeed.errors import ConfigError
from tests.harness.extraction import flags, mapping_of, read

MAPPING = """
record: Invoice
required: []
fields:
  {field}: {{path: V{options}}}
"""


def one(field, text, options=""):
    mapping = MAPPING.format(field=field, options=options)
    return read(f"<Invoice><V>{text}</V></Invoice>", with_required(mapping, field)).only


def with_required(mapping, field):
    usual = {"invoice_id": "1", "bill_date": "2026-03-04", "total_amount": "5"}
    lines = [f'  {name}: {{value: "{text}"}}\n' for name, text in usual.items() if name != field]
    return mapping + "".join(lines)


IMPLAUSIBLE = [
    *(("invoice_id", text) for text in ("8.40000E+11", "8,4E+11", "8.4e11", "1E+15")),
    ("pro_number", "1.23457E+09"),
    ("account_number", "4.2E+12"),
    *(("origin_zip", text) for text in ("00000", "0", "00000-0000", "Chicago", "7.1E+07")),
    ("dest_zip", "???"),
    *(("bill_date", text) for text in ("1970-01-01", "1970-12-31", "1969-12-31", "1900-01-01")),
]


@pytest.mark.parametrize(("field", "text"), IMPLAUSIBLE)
def test_a_value_that_cannot_be_right_is_null_and_keeps_its_text(field, text):
    record = one(field, text, ", optional: true")
    assert (record[field], flags(record)) == (None, [f"{field}:implausible"])
    assert record["flags"][0]["raw"] == text


@pytest.mark.parametrize(("field", "text"), [*IMPLAUSIBLE, ("pro_number", "N/A")])
def test_a_source_can_turn_the_check_off(field, text):
    record = one(field, text, ", check_plausibility: false")
    assert (str(record[field]), flags(record)) == (text, [])


@pytest.mark.parametrize(
    ("field", "text"),
    [
        *(
            ("invoice_id", text)
            for text in ("12E345", "1E5", "E+11", "2026.1E", "NA", "0", "NONE1")
        ),
        *(("dest_zip", text) for text in ("00501", "M5V 2T6", "0001", "1000 AA", "00000-1")),
        ("account_number", "N/A"),
        ("bill_date", "1971-01-01"),
        ("ship_date", "1970-01-01"),
    ],
)
def test_a_value_that_only_looks_odd_is_kept(field, text):
    record = one(field, text)
    assert (str(record[field]), flags(record)) == (text, [])


@pytest.mark.parametrize("field", ["invoice_id", "pro_number", "origin_zip", "dest_zip"])
@pytest.mark.parametrize("text", ["N/A", "#N/A", "null", "NULL", "None", "NaN", "-", " n/a "])
def test_a_word_for_nothing_is_absent(field, text):
    needed, optional = one(field, text), one(field, text, ", optional: true")
    assert (needed[field], flags(needed)) == (None, [f"{field}:missing"])
    assert (optional[field], flags(optional)) == (None, [])


def test_a_word_for_nothing_gives_way_to_the_next_source_and_to_another_match():
    mapping = with_required("record: Invoice\nfields:\n  pro_number: [A, B]\n", "")
    for inner in ("<A>N/A</A><B>7</B>", "<A>-</A><A>7</A>"):
        assert read(f"<Invoice>{inner}</Invoice>", mapping).only["pro_number"] == "7"


SHIPMENTS = with_required(
    """
record: Invoice
shipments:
  each: S
  dest_zip: Zip
  dest_country: Country
  items: {each: Item, optional: true, freight_class: .}
fields:
""",
    "",
)


def test_a_postal_code_is_left_alone_in_a_country_that_has_such_codes():
    places = [("HM BX", "BM"), ("00000", "AE"), ("00000", "US"), ("8.4E+11", "HK")]
    inner = "".join(f"<S><Zip>{code}</Zip><Country>{where}</Country></S>" for code, where in places)
    record = read(f"<Invoice>{inner}</Invoice>", SHIPMENTS).only
    assert [each["dest_zip"] for each in record["shipments"]] == ["HM BX", "00000", None, None]
    assert flags(record) == [f"shipments[{n}].dest_zip:implausible" for n in (2, 3)]


@pytest.mark.parametrize(
    ("text", "options", "is_flagged"),
    [
        *((text, "", False) for text in ("50", "77.5", "500")),
        *((text, "", True) for text in ("0", "49", "775")),
        ("40", ", min: 35", False),
        ("775", ", min: 35", True),
        ("775", ", check_plausibility: false", False),
    ],
)
def test_a_freight_class_outside_its_range_is_kept_and_flagged(text, options, is_flagged):
    record = one("freight_class", text, options)
    assert record["freight_class"] == float(text)
    assert flags(record) == ["freight_class:out_of_range"] * is_flagged


def test_an_items_class_has_the_same_range():
    xml = "<Invoice><S><Zip>1</Zip><Country>US</Country><Item>925</Item></S></Invoice>"
    assert "items[0].freight_class:out_of_range" in flags(read(xml, SHIPMENTS).only)


def test_the_option_is_refused_on_a_field_that_has_no_check():
    options = ", check_plausibility: false"
    with pytest.raises(ConfigError, match="has no such check"):
        mapping_of(with_required(MAPPING.format(field="service", options=options), ""))
