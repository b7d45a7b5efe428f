"""CSV and tab-separated files: what gives the same records as a clean file, and what is refused."""

import gzip
import sys
from io import BytesIO

import pytest
from lxml import etree

from freightfeed.extract.reader import profile_file
from freightfeed.inputs.table_columns import column_name
from freightfeed.limits import Limits
from tests.harness.commands import freightfeed
from tests.harness.containers import zipped
from tests.harness.extraction import charges, flags, read, refusal

MAPPING = """
record: row
fields:
  invoice_id: invoice_no
  bill_date: date
  total_amount: total
  weight_lbs: weight_lbs
  account_number: {path: note, optional: true}
"""
NUMBERED = """
record: row
header: false
fields:
  invoice_id: c1
  bill_date: c2
  total_amount: c3
  weight_lbs: c4
  account_number: {path: c5, optional: true}
"""
XML_MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N}"
HEADER = "Invoice No.,Date,Total,Weight (lbs),Note\n"
FIRST, SECOND = 'A1,2026-03-04,"1,010.25",12,SECRET\n', "A2,2026-03-05,7.50,3,\n"
ROWS = FIRST + SECOND
CLEAN = HEADER + ROWS
MANIFEST = "Invoice No.,File,Size\nA1,a.csv,120\n"


def separated(text, separator):
    return text.replace(",", separator).replace(f'"1{separator}010.25"', "1,010.25")


def values(file, mapping=MAPPING):
    return [record | {"member": None} for record in read(file, mapping).records]


def test_each_row_is_a_record():
    result = read(CLEAN, MAPPING)
    assert result.column("invoice_id") == ["A1", "A2"]
    assert result.column("total_amount") == [1010.25, 7.5]
    assert result.column("weight_lbs") == [12, 3]
    assert result.column("flags") == [[], []]


SAME_WITH_OR_WITHOUT_A_HEADER = {
    "semicolons": lambda text: separated(text, ";"),
    "tabs": lambda text: separated(text, "\t"),
    "bars": lambda text: separated(text, "|"),
    "a byte order mark": lambda text: "\ufeff" + text,
    "a stated separator": lambda text: "\ufeffsep=;\r\n" + separated(text, ";"),
    "a title": lambda text: "Billing data\n\n" + text,
    "a padded title": lambda text: "Billing data,,,,\n,,,,\n" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,,\n  \n"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line break": lambda text: text.rstrip(),
    "an end-of-file mark": lambda text: text + "\x1a",
    "a separator at each end of line": lambda text: text.replace("\n", ",\n"),
    "spaces after separators": lambda text: text.replace(",", ", ").replace(", 010", ",010"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped({"march/bill.txt": text, "readme.txt": "Thank you, and goodbye."}),
}


@pytest.mark.parametrize("name", SAME_WITH_OR_WITHOUT_A_HEADER)
@pytest.mark.parametrize(("text", "mapping"), [(CLEAN, MAPPING), (ROWS, NUMBERED)], ids="hn")
def test_another_way_to_save_it_gives_the_same_records(name, text, mapping):
    assert values(SAME_WITH_OR_WITHOUT_A_HEADER[name](text), mapping) == values(CLEAN)


SAME = {
    "an unusual stated separator": "sep=^\n" + separated(CLEAN, "^"),
    "a title with a comma": "Billing data, March 2026\n" + CLEAN,
    "a title with quotes": '"Weekly" bill\nInvoice No.,A1\n' + CLEAN,
    "more titles than rows": "A note\n" * 20 + separated(CLEAN, ";"),
    "other letter case": HEADER.upper().replace(" ", "  ") + ROWS,
    "a header that ends in separators": HEADER.replace("\n", ",,\n") + ROWS,
    "moved columns": "note,total,invoice_no,weight lbs,date\n"
    "SECRET,1010.25,A1,12,2026-03-04\n,7.50,A2,3,2026-03-05\n",
    "a cell like an X12 header": HEADER.replace("\n", ",a,b,c,d\n")
    + ROWS.replace("\n", ",VISA,10,x,20\n"),
}


@pytest.mark.parametrize("name", SAME)
def test_another_header_gives_the_same_records(name):
    assert values(SAME[name]) == values(CLEAN)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Weight (lbs)", "weight_lbs"),
        ("Weight (lbs)", "weight_lbs_"),
        (" Ref #1 / PO ", "ref_1_po"),
        ("2nd Ref", "_2nd_ref"),
        ("", "c2"),
        ("#", "c2"),
        ("Gebu\u0308hr Nº", "gebühr_no"),
        ("請求書番号", "請求書番号"),
        ('"Two\nlines"', "two_lines"),
    ],
)
def test_a_title_becomes_an_element_name(title, name):
    mapping = f"record: row\nrequired: []\nfields: {{invoice_id: id, account_number: {name}}}"
    assert read(f"Id,{title}\nA1,77\n", mapping).only["account_number"] == "77"


def test_every_character_of_a_title_gives_a_name_that_xml_allows():
    letters = (chr(code) for code in range(sys.maxunicode) if chr(code).isalnum())
    names = set(filter(None, map(column_name, letters)))
    assert len(etree.fromstring(f"<a><{'/><'.join(names)}/></a>")) == len(names)


def test_a_repeated_title_is_a_repeated_element_and_an_empty_cell_keeps_its_place():
    mapping = """
    record: row
    required: []
    fields: {invoice_id: id}
    line_items: {each: "amount[. != '']", amount: ., code: "preceding-sibling::code[1]"}
    """
    record = read("Id,Code,Amount,Code,Amount,Code,Amount\nA1,FRT,5,,2,,\n", mapping).only
    assert charges(record, "code", "amount") == [("FRT", 5), (None, 2)]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("A&B <c> ]]> %s", "A&B <c> ]]> %s"),
        ('"one\r\ntwo, ""three"""', 'one\ntwo, "three"'),
        ('5" pipe', '5" pipe'),
        ("1\x0b2\x013\uffff", "1\ufffd2\ufffd3\ufffd"),
    ],
)
@pytest.mark.parametrize(("header", "mapping"), [(HEADER, MAPPING), ("", NUMBERED)], ids="hn")
def test_a_cell_stays_text(cell, text, header, mapping):
    file = header + ROWS.replace("SECRET", cell)
    assert read(file, mapping).column("account_number") == [text, None]


def test_a_long_cell_is_read_up_to_the_limit_on_a_record():
    file = CLEAN.replace("SECRET", "x" * 2_000_000)
    assert read(file, MAPPING.replace("note", "other")).column("invoice_id") == ["A1", "A2"]
    assert "MAX_RECORD_BYTES" in refusal(file, MAPPING, max_record_bytes=100_000).detail


FAULTS = {
    "a cut row": (CLEAN + "A3,2026", "truncated", "line 4 has 2 cell(s)"),
    "a short row in the middle": (HEADER + "A3,2026\n" + ROWS, "truncated", "line 2 has 2"),
    "a cut in a quoted cell": (CLEAN + 'A3,2026-03-04,1,1,"SECRET\nb', "truncated", "line 4"),
    "a cut in a character": ((CLEAN + "A3,1,1,1,é").encode()[:-1], "truncated", "character"),
    "an unquoted separator": (CLEAN + "A3,2026-03-04,1,010.25,3,\n", "malformed_xml", "6 cell"),
    "a stray quote": (CLEAN + 'A3,2026-03-04,1,1,"a"SECRET\n', "malformed_xml", "closing quote"),
    "a line of totals": (CLEAN + "Total,,1017.75,,\n", "malformed_xml", "line of totals"),
    "totals without a word": (CLEAN + ",,1017.75,15,\n", "malformed_xml", "line of totals"),
    "a repeated header": (CLEAN + CLEAN, "malformed_xml", "line 4 repeats the header"),
    "a second, other header": (CLEAN + "\ufeffDATE,Invoice No,Total,a,b\n", "malformed_xml", "rep"),
    "a row above the header": (FIRST + HEADER + SECOND, "malformed_xml", "line 1 has too many"),
    "a zero byte": (CLEAN.rstrip() + "\0\0", "malformed_xml", "zero byte"),
    "Latin-1": (CLEAN.replace("SECRET", "é").encode("latin-1"), "malformed_xml", "`encoding`"),
    "UTF-16": (CLEAN.encode("utf-16"), "malformed_xml", "`encoding`"),
    "other columns": (MANIFEST, "no_records", "such as date, invoice_no, total, weight_lbs"),
    "no header": (ROWS, "no_records", "looks like a table"),
    "no rows": (HEADER, "no_records", "no row element"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_refuses_the_file_with_its_cause(name):
    file, reason, cause = FAULTS[name]
    refused = refusal(file, MAPPING)
    assert (refused.reason, cause in refused.detail) == (reason, True), refused.detail
    assert "SECRET" not in refused.detail


@pytest.mark.parametrize(
    ("file", "reason", "cause"),
    [
        (ROWS + "A3,2026-03-04,1", "truncated", "line 3"),
        ("25,12,x\n" + ROWS, "truncated", "line 1"),
        ("A1,2026-03-04,1\n", "no_records", "fewer than the 5 columns"),
        ("1,0;2,0;3,0;4,0;5\n", "malformed_xml", "',' and ';'"),
    ],
)
def test_a_fault_refuses_a_file_without_a_header(file, reason, cause):
    refused = refusal(file, NUMBERED)
    assert (refused.reason, cause in refused.detail) == (reason, True), refused.detail


def test_a_mapping_can_skip_a_line_of_totals():
    result = read(CLEAN + "Total,,1017.75,,\n", MAPPING + "skip_when: invoice_no = 'Total'")
    assert (result.column("invoice_id"), result.profiles.skipped) == (["A1", "A2"], 1)


@pytest.mark.parametrize("grouping", ["", "group_by: invoice_no\n"])
def test_only_a_condition_that_matches_it_excuses_a_line_of_totals(grouping):
    file = CLEAN + "Total,,1017.75,,\n"
    fields = "{invoice_id: .//invoice_no, bill_date: .//date, total_amount: .//total}"
    mapping = f"record: row\nrequired: []\n{grouping}fields: {fields}\nskip_when: .//invoice_no = "
    assert "like a line of totals" in refusal(file, mapping + "'A1'").detail
    assert read(file, mapping + "'Total'").column("invoice_id") == ["A1", "A2"]


def test_a_row_that_only_lacks_its_number_is_flagged():
    assert "invoice_id:missing" in flags(read(CLEAN + FIRST[2:], MAPPING).records[-1])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_mapping_names_the_encoding(encoding):
    text, mapping = CLEAN.replace("SECRET", "é€"), f"{MAPPING}encoding: {encoding}"
    assert read(text.encode(encoding), mapping).column("account_number") == ["é€", None]
    assert "`encoding`" in refusal(text.encode("utf-8-sig"), mapping).detail


def test_optional_columns_are_not_needed_to_recognise_a_table():
    optional = ", ".join(f"{name}: {{path: [{name}, x], optional: true}}" for name in "abcdefgh")
    assert read(CLEAN, f"{MAPPING}extra: {{{optional}}}").column("invoice_id") == ["A1", "A2"]


def test_a_mapping_for_xml_refuses_a_table_and_says_what_it_is():
    for file in (CLEAN, gzip.compress(CLEAN.encode()), zipped({"a.csv": CLEAN})):
        refused = refusal(file, XML_MAPPING)
        assert (refused.reason, "a table" in refused.detail) == ("unsupported_format", True)


@pytest.mark.parametrize(("text", "mapping"), [(CLEAN, MAPPING), (ROWS, NUMBERED)], ids="hn")
def test_a_table_with_other_columns_is_unread_data(text, mapping):
    result = read(zipped({"list.csv": MANIFEST, "bill.csv": text}), mapping)
    assert result.column("member") == ["bill.csv", "bill.csv"]
    assert [unread.places for unread in result.profile.unread] == [["member 'list.csv'"]]


def test_an_ignored_member_and_a_table_without_rows_do_not_hold_the_file():
    file = zipped({"sum.csv": CLEAN.replace("A", "B"), "none.csv": HEADER, "bill.csv": CLEAN})
    result = read(file, MAPPING + "shape: {ignore_members: [sum.csv]}")
    assert (result.column("invoice_id"), result.profile.unread) == (["A1", "A2"], [])


def test_one_damaged_table_refuses_its_zip():
    refused = refusal(zipped({"a.csv": CLEAN, "b.csv": CLEAN + "A3"}), MAPPING)
    assert refused.reason == "truncated"
    assert refused.detail.startswith("member 'b.csv'")


def test_each_table_is_read_by_the_format_that_has_its_columns(tmp_path):
    other = "record: row\nrequired: []\nfields: {invoice_id: bill, total_amount: sum}"
    mappings = {"N": NUMBERED, "X": XML_MAPPING, "H": MAPPING, "O": other}
    for name, text in (mappings | {"ALL": "formats: [N, X, H, O]"}).items():
        (tmp_path / f"{name}.yaml").write_text(text)
    members = {"h": CLEAN, "n": ROWS.replace("A", "B"), "o": "Bill;Sum\nC1;5\n"}
    (tmp_path / "all.zip").write_bytes(zipped(members | {"x": "<I><N>D1</N></I>"}))
    result = freightfeed("parse", tmp_path / "all.zip", "--mapping", tmp_path / "ALL.yaml")
    assert [record["invoice_id"] for record in result.records] == [
        "A1",
        "A2",
        "B1",
        "B2",
        "C1",
        "D1",
    ]


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("Billing data, March\n" + separated(CLEAN, ";"), "/table/row/weight_lbs"),
        (ROWS, "/table/row/c5"),
    ],
)
def test_a_table_is_profiled_without_a_mapping(file, path):
    assert profile_file(BytesIO(file.encode()), None, Limits()).by_format[None].envelope[path] == 2


def test_without_a_mapping_a_table_beside_xml_is_not_profiled():
    file = BytesIO(zipped({"a.csv": CLEAN, "b.xml": "<I/>"}))
    assert profile_file(file, None, Limits()).by_format[None].envelope == {"/I": 1}
