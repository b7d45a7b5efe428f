"""The syntax of EDIFACT. Its messages are tested with the format."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.errors import Refusal
from freightfeed.inputs import unpacked
from tests.harness.containers import edifact_bill, freight_bill, raw_edifact, raw_x12, zipped
from tests.harness.extraction import flags, read, refusal

NAME = "O'HARE + SONS: WHO?"
BILLS = edifact_bill("I1"), edifact_bill("I2", "25.50", "O?'HARE ?+ SONS?: WHO??")
CLEAN, BARE = raw_edifact(*BILLS), raw_edifact(*BILLS, end="'")
GROUPED = CLEAN.replace("UNH+1", "UNG+INVOIC+A+B+260301:1200+5'\nUNH+1").replace(
    "UNZ+2", "UNE+2+5'\nUNZ+1"
)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def with_marks(marks, una=True):
    """BARE with another component separator, element separator, release and terminator."""
    table = dict(zip(":+?'", marks, strict=True))
    text = re.sub(r"\?(.)|[:+']", lambda found: found[1] or table[found[0]], BARE[9:])
    return f"UNA{marks[:2]}.{marks[2]} {marks[3]}" * una + text


def wrapped(text, width):
    return "\r\n".join(text[at : at + width] for at in range(0, len(text), width))


def with_attachment(content, length=None, count=2):
    attachment = f"UNO+P1+1:a+13:pdf+{length or len(content)}'{content}UNP+{len(content)}+P1'"
    return CLEAN.replace("UNZ+2", f"{attachment}UNZ+{count}")


FORMS = {
    "one line": BARE,
    "Windows line ends": raw_edifact(*BILLS, end="'\r\n"),
    "no UNA": CLEAN[9:],
    "a line for the UNA": CLEAN.replace("'UNB", "'\r\nUNB"),
    "other marks": with_marks("^|\\~"),
    "no release character": with_marks("^| ~"),
    "a line break for a terminator": with_marks("^|\\\n"),
    "CR LF for a terminator": with_marks("^|\\\n").replace("\n", "\r\n"),
    "the control characters of level B": with_marks("\x1f\x1d \x1c", una=False),
    "a decimal comma": CLEAN.replace(".", ","),
    "a decimal comma without a UNA": CLEAN[9:].replace(".", ","),
    "a decimal comma in version 4": CLEAN.replace(".5", ",5").replace("UNOC:3", "UNOW:4"),
    "a group": GROUPED,
    "an attachment": with_attachment("%PDF'UNH+9+INVOIC'?\n\0"),
    "an attachment that is counted": with_attachment("JVBERi0=", count=3),
    "an attachment that was wrapped": with_attachment("JVBE\r\nRi0=", length=8),
    "indented": "\n" + CLEAN.replace("\n", "\n  \t"),
    "a byte order mark": "\ufeff" + CLEAN,
    "an end-of-file mark": CLEAN + "\x1a",
    "no last terminator": CLEAN.removesuffix("'\n"),
    **{f"wrapped at {width}": wrapped(BARE, width) for width in (7, 8, 9, 13, 80)},
}


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_the_same_records_and_paths_however_it_is_laid_out(form):
    found, clean = read(FORMS[form], "edifact"), read(CLEAN, "edifact")
    assert found.records == clean.records
    assert found.profile.types["INVOIC"].paths == clean.profile.types["INVOIC"].paths
    assert found.column("total_amount") == [Decimal("100.50"), Decimal("25.50")]
    assert [(flags(r), r["parties"][0]["name"]) for r in found.records][1] == ([], NAME)


@pytest.mark.parametrize("size", [1, 50])
def test_it_does_not_depend_on_the_read_size(size, monkeypatch):
    expected = read(CLEAN, "edifact").records
    monkeypatch.setattr(unpacked, "BLOCK_BYTES", size)
    for form in FORMS.values():
        assert read(form + "\n" * 2000, "edifact").records == expected


def test_each_interchange_has_its_own_marks_and_character_set():
    first = raw_edifact(edifact_bill("A", "1,5", "Łódź"), start="UNA:+,? 'UNB+UNOD:3")
    second = raw_edifact(edifact_bill("B", "2.5", "Köln"), start="UNB+UNOC:3")
    file = first.encode("iso-8859-2") + second.encode("latin-1") + with_marks("^|\\~").encode()
    found = read(file, "edifact")
    assert found.column("total_amount")[:3] == [1.5, 2.5, 100.5]
    assert [r["parties"][0]["name"] for r in found.records[:2]] == ["Łódź", "Köln"]


@pytest.mark.parametrize(
    ("level", "encoding", "name"),
    [
        ("UNOC", "latin-1", "Müller"),
        ("UNOE", "iso-8859-5", "Транс"),
        ("UNOL", "iso-8859-15", "€ Œ"),
        ("UNOW", "utf-8", "運送"),
        ("UNOC", "utf-8-sig", "Müller"),
    ],
)
@pytest.mark.parametrize("mapping", ["edifact", "extends: edifact\nencoding: cp1252"])
def test_the_unb_names_the_character_set(level, encoding, name, mapping):
    file = raw_edifact(edifact_bill("I1", name=name)).replace("UNOC", level).encode(encoding)
    assert read(file, mapping).only["parties"][0]["name"] == name


def test_bytes_that_the_character_set_lacks_are_refused_with_the_cause():
    file = raw_edifact(edifact_bill("I1", name="Québec")).encode("latin-1")
    assert "character set, UTF-8" in refusal(file.replace(b"UNOC", b"UNOW"), "edifact").detail
    in_ascii = file.replace(b"UNOC", b"UNOA")
    assert "`encoding`" in refusal(in_ascii, "edifact").detail
    found = read(in_ascii, "extends: edifact\nencoding: latin-1")
    assert found.only["parties"][0]["name"] == "Québec"
    assert refusal(file.replace(b"UNOC", b"UNOX"), "edifact").reason == "unsupported_format"


@pytest.mark.parametrize(
    ("una", "amount"), [(".", "1,250"), (",", "1.250"), (",", "1.250,00"), (None, "1,250.00")]
)
def test_a_number_with_another_mark_than_the_una_names_is_flagged(una, amount):
    start = f"UNA:+{una}? 'UNB+UNOC:3" if una else "UNB+UNOC:3"
    record = read(raw_edifact(edifact_bill("I1", amount), start=start), "edifact").only
    assert (record["total_amount"], "total_amount:bad_number" in flags(record)) == (None, True)


def test_a_decimal_comma_does_not_change_a_text():
    file = raw_edifact(edifact_bill("12,5", "3,5", "A, B. C"), start="UNA:+,? 'UNB+UNOC:3")
    record = read(file, "edifact").only
    assert (record["invoice_id"], record["parties"][0]["name"]) == ("12,5", "A, B. C")


@pytest.mark.parametrize(
    ("version", "number", "expected"), [(3, "A*B", "A*B"), (4, "A?*B", "A*B"), (4, "A*B", None)]
)
def test_only_version_4_has_repetitions(version, number, expected):
    file = raw_edifact(edifact_bill(number), start=f"UNA:+.?*'UNB+UNOC:{version}")
    assert read(file, "edifact").only["invoice_id"] == expected


@pytest.mark.parametrize("trailer", ["UNT+10+1'", "UNT+10+2'", "UNE+2+5'", "UNZ+1+77'"])
@pytest.mark.parametrize("after", ["", CLEAN, CLEAN[9:]], ids=["alone", "UNA", "UNB"])
def test_a_missing_trailer_is_truncated(trailer, after):
    assert trailer in GROUPED
    assert refusal(GROUPED.replace(trailer, "") + after, "edifact").reason == "truncated"


@pytest.mark.parametrize("file", [BARE, BARE[9:], with_attachment("JVBERi0=").strip()])
def test_a_cut_anywhere_is_truncated(file):
    reasons = {cut: refusal(file[:cut], "edifact").reason for cut in range(len(file) - 1)}
    assert {cut: reason for cut, reason in reasons.items() if reason != "truncated"} == {}


@pytest.mark.parametrize(
    ("old", "new", "miscounted"),
    [
        ("UNT+10+1", "UNT+11+1", [True, False]),
        ("UNT+10+2", "UNT+10+1", [False, True]),
        ("UNT+10+1", "UNT+010+01", [False, False]),
        ("CUX+2:EUR:4'\n", "", [True, True]),
        ("UNE+2", "UNE+3", [False, True]),
        ("UNE+2+5", "UNE+2+6", [False, True]),
        ("UNZ+1", "UNZ+2", [False, True]),
        ("UNZ+1+77", "UNZ+1+78", [False, True]),
    ],
)
def test_a_wrong_count_or_control_number_is_flagged(old, new, miscounted):
    records = read(GROUPED.replace(old, new), "edifact").records
    assert ["record:miscounted" in flags(record) for record in records] == miscounted


def test_other_messages_are_skipped_but_cannot_hide_a_lost_one():
    file = raw_edifact(BILLS[0], ("IFTSTA", ["BGM+23+S1"]), ("CONTRL", ["UCI+1+A+B+7"]))
    found = read(file, "edifact")
    assert (found.column("invoice_id"), found.profile.skipped) == (["I1"], 2)
    assert refusal(file.replace("UNZ+3", "UNZ+4"), "edifact").reason == "truncated"


@pytest.mark.parametrize("body", [BILLS[1], BILLS[1][1:]], ids=["whole", "without its BGM"])
def test_an_invoice_under_another_type_of_message_is_not_skipped(body):
    file = raw_edifact(BILLS[0], ("INVOIX", body))
    assert refusal(file, "edifact").reason == "unsupported_format"


def test_an_attachment_cannot_swallow_a_message():
    file = CLEAN.replace("UNH+2", "UNO+P1+1:a+13:pdf+60'abcUNP+3+P1'UNH+2")
    assert refusal(file, "edifact").reason == "malformed_xml"


def test_a_carrier_that_sends_both_syntaxes_needs_both_formats():
    file = zipped({"a.edi": raw_x12(freight_bill("X1")), "b.txt": CLEAN})
    assert read(file, "formats: [x12, edifact]").column("invoice_id") == ["X1", "I1", "I2"]
    assert "edifact" in refusal(file, "x12").detail
    assert "x12" in refusal(file, "edifact").detail


def test_a_note_that_starts_like_a_una_is_only_a_note():
    file = zipped({"a.edi": CLEAN, "leeme.txt": "UNA FACTURA VA ADJUNTA"})
    assert read(file, "edifact").column("invoice_id") == ["I1", "I2"]


@pytest.mark.parametrize(
    "file",
    [
        CLEAN.replace("CUX+2", "SECRET text"),
        CLEAN.replace("INVOIC", "SECRET1"),
        CLEAN.replace("SMITH", "SECRET\x1f"),
        CLEAN.replace("SMITH", "SECRET?\x1d"),
        CLEAN.replace("SMITH", "SECRET" + "?'" * 1_100_000),
        CLEAN.replace("UNB", "SECRET"),
        CLEAN + "SECRET",
    ],
    ids=["no id", "no type", "control", "released control", "endless", "no UNB", "text after it"],
)
def test_a_refusal_does_not_quote_the_file(file):
    refused = refusal(file, "edifact")
    assert (refused.reason, "SECRET" in refused.detail) == ("malformed_xml", False)


@seeded
@given(st.text("ab1 :+?'*.,&<>\"é", min_size=1).filter(str.strip), st.integers(7, 90))
def test_any_text_that_is_released_comes_back_unchanged(name, width):
    bill = edifact_bill("I1", name=re.sub(r"[:+?'*]", r"?\g<0>", name))
    file = raw_edifact(bill, start="UNA:+.?*'UNB+UNOW:4", end="'")
    assert read(wrapped(file, width), "edifact").only["parties"][0]["name"] == name.strip()


PIECES = [b"UNA", b"UNB+UNOC:3", b"UNG", b"UNH+1+INVOIC", b"UNT+2+1", b"UNE", b"UNZ+1", b"UNO++++"]
PIECES += [b"UNP+", b"BGM+380", b"MOA+77", b"LIN", b"UNS", b"9" * 30, b"\xff", b"\0", b"<", b"&"]
PIECES += [bytes([mark]) for mark in b"'''+++::?*., \r\n1\x1d"]


@seeded
@given(st.integers(0, len(BARE)), st.integers(0, 40), st.lists(st.sampled_from(PIECES), max_size=9))
def test_any_mix_of_its_parts_gives_both_invoices_or_a_flag_or_a_refusal(start, lost, pieces):
    file = BARE.encode()[:start] + b"".join(pieces) + BARE.encode()[start + lost :]
    try:
        records = read(file, "edifact").records
    except Refusal as refused:
        assert refused.reason != "internal_error"
    else:
        assert len(records) == 2 or any("record:miscounted" in flags(r) for r in records)
