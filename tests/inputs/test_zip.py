import gc
import gzip
import io
import os
import struct
import tracemalloc
import zipfile
import zlib

import pytest

from freightfeed.limits import MIB
from tests.formats.sample import FORMATS, sample
from tests.harness.containers import (
    freight_bill,
    office_document,
    pdf,
    raw_x12,
    signed,
    zipped,
    zipped_with_deflate64,
)
from tests.harness.extraction import read, refusal

MAPPING = "record: I\nrequired: []\nskip_when: S\nfields: {invoice_id: N, account_number: ../H}"


def document(*numbers, header=""):
    return f"<B>{header}{''.join(f'<I><N>{number}</N></I>' for number in numbers)}</B>".encode()


def places(found):
    return [(r["record_index"], r["member"], r["invoice_id"]) for r in found.records]


def test_records_are_numbered_across_members_and_named_through_their_containers():
    file = zipped(
        {
            "folder/": "",
            "folder/a.xml": document(1, 2),
            "skipped.xml": "<I><S/></I>",
            "b.xml.gz": gzip.compress(document(3)),
            "c.pdf": pdf({"factur-x.xml": document(4)}),
            "d.xml.p7m": signed(document(5)),
            "e.zip": zipped({"März.xml": document(6)}, zipfile.ZIP_STORED),
            "no ending": document(7),
        }
    )
    expected = [
        (0, "folder/a.xml", "1"),
        (1, "folder/a.xml", "2"),
        (3, "b.xml.gz", "3"),
        (4, "c.pdf/factur-x.xml", "4"),
        (5, "d.xml.p7m", "5"),
        (6, "e.zip/März.xml", "6"),
        (7, "no ending", "7"),
    ]
    found = read(file, MAPPING)
    assert (places(found), found.profiles.skipped_members.names) == (expected, [])
    assert places(read(gzip.compress(file), MAPPING)) == expected


def test_one_members_header_does_not_reach_the_next():
    file = zipped({"a.xml": document(1, header="<H>first</H>"), "b.xml": document(2)})
    assert read(file, MAPPING).column("account_number") == ["first", None]


def test_members_that_are_no_invoice_documents_are_skipped_and_named():
    others = {
        "readme.txt": "Dear customer",
        "notes.txt": "Dear customer".encode("utf-16"),
        "empty.txt": "",
        "list.csv": "a,b\n1,2\n",
        "scan.pdf": pdf({}),
        "locked.pdf": pdf({}, password="secret"),
        "logo.png": b"\x89PNG\r\n",
        "cover.html": "<!DOCTYPE html><p>Hello<br>",
        "manifest.xml": "<Manifest><File>a.xml</File></Manifest>",
        "summary.xlsx": office_document("xl/workbook.xml"),
        "a.xml.p7s": signed(None),
        "__MACOSX/._a.xml": b"\0\5\x16\7\0\2\0\0Mac OS X",
    }
    found = read(zipped(others | {"a.xml": document(1)}), MAPPING)
    assert found.column("invoice_id") == ["1"]
    assert found.profiles.skipped_members.names == list(others)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("b.xml", document(2, 3)[:-9], "truncated"),
        ("b.xml", b"", "truncated"),
        ("b.xml", b"\0" * 500, "unsupported_format"),
        ("b.xml", b"Access denied", "unsupported_format"),
        ("b.dat", b"junk" + b"<?xml version='1.0'?>" + document(2), "unsupported_format"),
        ("b.txt", b"UNB+UNOC:3+A+B'", "truncated"),
        ("b.txt", b"UNH+1+INVOIC:D:96A:UN'", "unsupported_format"),
        ("b.xsig", b"Access denied", "unsupported_format"),
        ("b.7z", b"7z\xbc\xaf\x27\x1c", "unsupported_format"),
        ("b.gz", gzip.compress(document(2))[:-5], "truncated"),
        ("b.pdf", pdf({"x.xml": document(2)})[:-100], "truncated"),
        ("b.p7m", signed(document(2))[:-5], "truncated"),
        ("b.zip", zipped({"x.xml": document(2)})[:-5], "truncated"),
    ],
)
def test_a_member_that_may_hold_invoices_and_cannot_be_read_refuses_all(name, content, reason):
    refused = refusal(zipped({"a.xml": document(1), name: content}), MAPPING)
    assert (refused.reason, refused.detail.startswith(f"member {name!r}")) == (reason, True)


@pytest.mark.parametrize("name", FORMATS)
def test_an_invoice_in_another_format_is_not_taken_for_a_note(name):
    content = raw_x12(freight_bill("I1")) if name == "x12" else sample(name)
    refused = refusal(zipped({"a.xml": document(1), "b": content}), MAPPING)
    assert refused.reason == "no_records"
    assert refused.detail.startswith(f"member 'b': it is in the format {name},")


def test_a_refusal_counts_the_record_from_one_within_its_member():
    broken = document(2, 3, "AT&T", 5)
    refused = refusal(zipped({"a.xml": document(1), "b.xml": broken}), MAPPING)
    assert refused.detail.startswith("member 'b.xml', record 3: line 1")


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({}, "unsupported_format"),
        ({"readme.txt": "Hello"}, "unsupported_format"),
        ({"manifest.xml": "<Manifest/>"}, "no_records"),
    ],
)
def test_a_zip_without_invoices_is_no_success(members, reason):
    assert refusal(zipped(members), MAPPING).reason == reason


def test_a_raw_x12_file_that_comes_twice_is_read_once():
    edi = raw_x12(freight_bill("I1"))
    assert len(read(zipped({"a.edi": edi, "copy of a.edi": edi}), "x12").records) == 1


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_of_one_name_are_each_read():
    file = zipped([("a.xml", document(1)), ("a.xml", document(2))])
    assert read(file, MAPPING).column("invoice_id") == ["1", "2"]


def test_nothing_is_written_under_a_members_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    inner = zipped({"a.xml": document(1), "noise.bin": b"\1" + os.urandom(2 * MIB)})
    file = zipped({f"{tmp_path}/a.zip": inner, "b.xml": document(2)})
    assert len(read(file, MAPPING).records) == 2
    assert not list(tmp_path.iterdir())


def test_zip64_and_a_zip_written_to_a_pipe_are_read(monkeypatch):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    out = Pipe()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"March"
        for number in (1, 2):
            with archive.open(f"{number}.xml", "w", force_zip64=True) as member:
                member.write(document(number))
    assert b"PK\6\6" in out.getvalue()
    assert read(out.getvalue(), MAPPING).column("invoice_id") == ["1", "2"]


def test_two_zips_joined_are_not_taken_for_the_last():
    joined = zipped({"a.xml": document(1)}) + zipped({"b.xml": document(2)})
    assert "joined" in refusal(joined, MAPPING).detail


@pytest.mark.parametrize("zeroed", [8, 12])
def test_a_member_that_damage_makes_look_empty_is_not_skipped(zeroed):
    file = zipped({"a.xml": document(1), "b": document(2)}, zipfile.ZIP_STORED)
    checksum = file.rindex(b"PK\1\2") + 16  # The two sizes follow it.
    damaged = file[:checksum] + bytes(zeroed) + file[checksum + zeroed :]
    assert refusal(damaged, MAPPING).detail == "member 'b': the zip is corrupt"


def test_an_encrypted_member_and_an_unusual_method_are_named():
    file = bytearray(zipped({"a.xml": document(1)}))
    file[file.index(b"PK\1\2") + 8] |= 1
    assert refusal(bytes(file), MAPPING).detail == "member 'a.xml': it is encrypted"
    assert "bzip2" in refusal(zipped({"a.xml": document(1)}, zipfile.ZIP_BZIP2), MAPPING).detail


def test_the_budget_is_one_for_all_levels():
    inner = [zipped({f"{n}{m}.xml": document(n, m) + b" " * 3000 for m in "ab"}) for n in "123"]
    file = zipped({f"{place}.zip": each for place, each in enumerate(inner)})
    assert "MAX_MEMBERS" in refusal(file, MAPPING, max_members=8).detail
    assert "MAX_FILE_BYTES" in refusal(file, MAPPING, max_file_bytes=15_000).detail
    assert len(read(file, MAPPING, max_members=9, max_file_bytes=20_000).records) == 12


@pytest.mark.parametrize("limit", [{"max_members": 1}, {"max_file_bytes": 5000}])
def test_a_zip_past_the_budget_is_refused_before_any_member_is_read(limit):
    file = zipped({"a.xml": "<broken", "b.xml": document(1) + b" " * 9000})
    assert refusal(file, MAPPING, **limit).reason == "limit_exceeded"


SOUND = zipped({"a.xml": document(1), "b": document(2)}, zipfile.ZIP_STORED)
LAST_HEADER, LAST_ENTRY, END = (SOUND.rindex(mark) for mark in (b"PK\3\4", b"PK\1\2", b"PK\5\6"))


def overwritten(position, data, file=SOUND):
    return file[:position] + data + file[position + len(data) :]


def pointing_into_its_directory():
    """The member's header seems to start four bytes before the directory ends."""
    file = zipped({"PK\3\4": document(1)})
    offset = (file.rindex(b"PK\5\6") - 4).to_bytes(4, "little")
    return overwritten(file.rindex(b"PK\1\2") + 42, offset, file)


def pointing_past_any_file():
    """Its Zip64 field gives an offset that `seek` cannot take."""
    info, out = zipfile.ZipInfo("a.xml"), io.BytesIO()
    info.extra = b"ZZ\x08\0" + b"\xff" * 8
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(info, document(1))
    file = out.getvalue().replace(b"ZZ\x08\0", b"\1\0\x08\0")
    return overwritten(file.rindex(b"PK\1\2") + 42, b"\xff" * 4, file)


DAMAGED = {
    "a member shorter than stated": (overwritten(LAST_ENTRY + 24, b"\xf0"), "malformed_xml"),
    "too low a count of members": (overwritten(END + 10, b"\1"), "malformed_xml"),
    "another name in the header": (overwritten(LAST_HEADER + 30, b"c"), "malformed_xml"),
    "a header without its signature": (overwritten(LAST_HEADER, b"XX"), "malformed_xml"),
    "half a header": (pointing_into_its_directory(), "malformed_xml"),
    "a huge offset": (pointing_past_any_file(), "malformed_xml"),
    "half a comment": (overwritten(END + 20, b"\5") + b"Ma", "truncated"),
    "an invoice after its end": (SOUND + document(3), "truncated"),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_zip_whose_directory_does_not_fit_its_bytes_is_refused(damage):
    file, reason = DAMAGED[damage]
    assert refusal(file, MAPPING).reason == reason


def test_a_member_with_content_is_read_although_it_is_named_like_a_folder():
    assert read(zipped({"a.xml": document(1), "b\\": document(2)}), MAPPING).column(
        "invoice_id"
    ) == ["1", "2"]


def test_an_invoice_in_a_zip_that_is_packed_like_an_office_document_is_read():
    inner = zipped({"[Content_Types].xml": "<Types/>", "b.xml": document(2)})
    found = read(zipped({"a.xml": document(1), "more.zip": inner}), MAPPING)
    assert (found.column("invoice_id"), found.profile.unread) == (["1", "2"], [])
    assert read(inner, MAPPING).column("invoice_id") == ["2"]


def test_an_invoice_that_was_added_to_a_word_document_is_read():
    parts = {"[Content_Types].xml": "<Types/>", "word/document.xml": "<D/>", "b.xml": document(2)}
    assert read(zipped(parts), MAPPING).column("invoice_id") == ["2"]


BILLS = """
record: I
required: []
namespaces: {xsi: "http://www.w3.org/2001/XMLSchema-instance"}
fields: {invoice_id: N, pro_number: "@xsi:type", total_amount: T, currency: {value: USD}}
"""


@pytest.mark.parametrize(
    "both", [[("1 23", "Road"), ("12 3", "Road")], [("1", "Road"), ("1", "Air")]]
)
def test_members_that_differ_only_in_spaces_or_in_their_xsi_type_are_both_published(both):
    xsi = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    members = [f'<I {xsi} xsi:type="{kind}"><N>{number}</N><T>5</T></I>' for number, kind in both]
    found = read(zipped(zip("ab", members, strict=True)), BILLS)
    assert [(r["invoice_id"], r["pro_number"]) for r in found.records] == both
    assert found.column("repeat_of") == [None, None]


@pytest.mark.parametrize("name", ["b.txt", "b.csv", "b.html", "b"])
@pytest.mark.parametrize(
    "content",
    [
        "Mailbox 17\n" * 9000 + raw_x12(freight_bill("I1")),
        "Mailbox 17\n" * 200 + raw_x12(freight_bill("I1")).replace("*", "\x1d"),
        "Mailbox 17\n" * 200 + "IS\r\n" + raw_x12(freight_bill("I1"))[2:],
        raw_x12(freight_bill("I1")).encode("utf-16"),
        "Mailbox 17\nUNB+UNOC:3+A+B+260301:1200+1'",
        "<html><pre>UNB+UNOC:3+A+B+260301:1200+1'",
    ],
    ids=["far down", "control characters", "wrapped", "UTF-16", "EDIFACT", "in a web page"],
)
def test_text_with_an_isa_or_a_unb_in_it_is_never_a_note(name, content):
    refused = refusal(zipped({"a.xml": document(1), name: content}), MAPPING)
    assert refused.detail.startswith(f"member {name!r}")


@pytest.mark.parametrize("count", [1, 20_000])
def test_deflate64_is_read(count):
    file = zipped_with_deflate64("a.xml", document(*range(count)))
    assert read(file, MAPPING).column("invoice_id") == list(map(str, range(count)))


def long_runs(count):
    """Deflate64 for a space and `count` copies of 65,538 more, the longest that it can copy."""
    bits = "1" + "10" + "01010000" + ("11000101" + "1" * 16 + "00000") * count + "0000000"
    return int(bits[::-1], 2).to_bytes(len(bits) // 8 + 1, "little")


def test_deflate64_gives_its_longest_runs_and_no_more_than_the_directory_says():
    stored = b"\0" + struct.pack("<HH", 4, 0xFFFF - 4) + b"<I/>"
    sound = zipped_with_deflate64(
        "a.xml", b"<I/>" + b" " * (1 + 99 * 65_538), stored + long_runs(99)
    )
    assert len(read(sound, MAPPING).records) == 1
    endless = zipped_with_deflate64("a.xml", b"<I/> ", stored + long_runs(20_000))
    assert refusal(endless, MAPPING).detail == "member 'a.xml': the zip is corrupt"


def test_deflate64_leaves_no_packed_data_in_memory():
    file = zipped_with_deflate64("a.png", b"\x89PNG" + os.urandom(2 * MIB))
    refusal(file, MAPPING)
    tracemalloc.start()
    refusal(file, MAPPING)
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < MIB


def unicode_path(raw_name, name):
    field = struct.pack("<BL", 1, zlib.crc32(raw_name)) + name.encode()
    return struct.pack("<HH", 0x7075, len(field)) + field


@pytest.mark.parametrize(
    ("system", "raw_name", "extra"),
    [
        (3, "März.xml".encode(), b""),
        (0, "März.xml".encode("cp437"), b""),
        (0, b"M_rz.xml", unicode_path(b"M_rz.xml", "März.xml")),
        (0, "März.xml".encode("cp437"), unicode_path(b"old.xml", "old.xml")),
    ],
    ids=["Unix", "DOS", "extra field", "outdated extra field"],
)
def test_a_name_without_the_flag_for_utf8_is_read_as_its_maker_wrote_it(system, raw_name, extra):
    info, out = zipfile.ZipInfo("#" * len(raw_name)), io.BytesIO()
    info.create_system, info.extra = system, extra
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(info, document(1))
    file = out.getvalue().replace(info.filename.encode(), raw_name)
    assert read(file, MAPPING).only["member"] == "März.xml"
