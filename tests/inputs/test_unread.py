"""Which members count as unread data, and which of them share a layout."""

import gzip

import pytest

from tests.harness.commands import freightfeed
from tests.harness.containers import office_document, open_document, pdf, signed, zipped
from tests.harness.extraction import read

MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N}"
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def unread(members, mapping=MAPPING):
    return read(zipped(members | {"a.xml": "<I><N>1</N></I>"}), mapping).profile.unread


DATA = {
    "commas.txt": "no,total\nA1,100\n",
    "spaced.txt": "no, date, total\nA1, 2026-03-04, 100\n",
    "semicolons.dat": "A1;04.03.2026;100,50",
    "tabs": "no\ttotal\nA1\t100\n",
    "pipes.txt": "H|A1|2026-03-04\nD|100\n",
    "titled.txt": "Invoices for March\n\nno,total\nA1,100\n",
    "fixed width.txt": "A1    20260304   100\nA2    20260304   250\n",
    "windows.txt": "no\ttotal\r\nA1\t100\r\n".encode("utf-16"),
    "one column.csv": "A1\nA2\n",
    "control characters.csv": "no\x1ftotal\n",
    "list.csv.gz": gzip.compress(b"no,total\nA1,100\n"),
    "list.csv.p7m": signed("no,total\nA1,100\n"),
    "object": '\ufeff {"no": "A1"}',
    "lines.txt": '{"no": "A1"}\n{"no": "A2"}\n',
    "numbers.json": "[1]",
    "other.xml": "<Bills><Bill/></Bills>",
    "book.xlsx": office_document("xl/workbook.xml"),
    "book.ods": open_document("spreadsheet"),
    "old book": OLD_OFFICE,
    "web page.xls": "<html><table>",
    "b.parquet": b"PAR1\x15\4",
}
NO_DATA = {
    "readme.txt": "Dear customer, your invoices are attached, as agreed.\n\nRegards,\nACME",
    "sum.txt": "The total is $1,234.50.\nIn euros it is 1.100,20 today; thank you",
    "log.txt": "[INFO] The export is done",
    "empty.csv": "",
    "logo.png": b"\x89PNG\r\n",
    "scan.pdf": pdf({}),
    "a.xml.p7s": signed(None),
    "letter.docx": office_document("word/document.xml"),
    "letter.odt": open_document("text"),
    "letter.doc": OLD_OFFICE,
    "Thumbs.db": OLD_OFFICE,
    "__MACOSX/._list.csv": b"\0\5\x16\7\0\2\0\0Mac OS X",
    "a.sha256": f"{'0' * 64}  a.xml\n{'1' * 64}  b.xml\n",
}


@pytest.mark.parametrize("name", DATA)
def test_a_member_that_holds_data_is_unread(name):
    [found] = unread({name: DATA[name]})
    assert found.places == [f"member {name!r}"]


@pytest.mark.parametrize("name", NO_DATA)
def test_a_member_that_holds_no_data_is_only_skipped(name):
    assert unread({name: NO_DATA[name]}) == []


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("file,size\na,1\n", "\ufefffile,size\r\nb,2\r\nc,3\r\n", True),
        ("file,size\na,1\n", "file,size\na,1\n".encode("utf-16"), True),
        ("March\nfile,size\na,1\n", "April\nfile,size\na,1\n", True),
        ("March\nfile,size\na,1\n", "March\nno,total\na,1\n", False),
        (f"{'c,' * 900}size\n", f"{'c,' * 900}total\n", False),
        ('{"n": 1, "files": [{"f": "a"}]}', '{"files":[{"f":"\\"x\\":"},{"f":"c"}],"n":2}', True),
        ('{"data": [{"file": "a"}]}', '{"data": [{"total": 5}]}', False),
        ('["a.xml"]', '[["A1", 5]]', False),
        ("<m:List xmlns:m='urn:a'><A/></m:List>", "<List xmlns='urn:a'><B/></List>", True),
        ("<Document xmlns='urn:list'/>", "<Document xmlns='urn:bills'/>", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_layout_is_the_header_row_the_keys_or_the_root(first, second, is_same):
    assert [each.count for each in unread({"b": first, "c": second})] == (
        [2] if is_same else [1, 1]
    )


def test_a_spreadsheet_goes_by_its_name_without_the_digits():
    names = "3/Summary 9.xlsx", "4/summary 10.xlsx", "4/Invoices 10.xlsx"
    found = unread(dict.fromkeys(names, office_document("xl/workbook.xml")))
    assert [each.count for each in found] == [2, 1]


def test_layouts_past_the_hundredth_are_one_that_changes_with_any_of_them():
    tables = {f"{n}.csv": f"A{n},5" for n in range(150)}
    found, other = unread(tables), unread(tables | {"120.csv": "B,5"})
    assert (len(found), found[-1].count) == (101, 50)
    assert found[-1].layout != other[-1].layout


def test_members_that_the_mapping_ignores_by_name_are_only_skipped():
    members = {"march/list-7.csv": "a.xml,5", "list-7.xml": "<L/>", "bills.csv": "A1,5"}
    [found] = unread(members, MAPPING + "\nshape: {ignore_members: ['list-*']}")
    assert found.places == ["member 'bills.csv'"]


def test_parse_names_them_on_standard_error(tmp_path):
    (tmp_path / "ACME.yaml").write_text(MAPPING)
    notes = {f"{n}.txt": "Hello" for n in range(20)}
    (tmp_path / "a.zip").write_bytes(zipped(notes | {"a.xml": "<I/>", "b.csv": "no,total\nA1,5"}))
    run = freightfeed("parse", tmp_path / "a.zip", "-m", tmp_path / "ACME.yaml")
    assert (run.status, len(run.out.splitlines())) == (0, 1)
    assert "warning: The mapping does not read member 'b.csv' (a table, such as CSV)." in run.err
