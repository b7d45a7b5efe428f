import re
import textwrap
from decimal import Decimal

import pytest

from freightfeed.inputs import unpacked
from tests.formats.edi import interchange
from tests.harness.containers import ISA, freight_bill, raw_x12, zipped
from tests.harness.extraction import charges, flags, read, refusal

BILLS = freight_bill("I1"), freight_bill("I2", 2550, 'O"BRIEN <EAST>')
CLEAN, BARE = raw_x12(*BILLS), raw_x12(*BILLS, end="~")
MAILBOX = "$$ADD ID=PAYER BID='FREIGHT'\n"


def wrapped(text, width, end="\r\n"):
    return "".join(text[at : at + width].ljust(width) + end for at in range(0, len(text), width))


FORMS = {
    "one line": BARE,
    "Windows line ends": raw_x12(*BILLS, end="~\r\n"),
    "a line feed for a terminator": raw_x12(*BILLS, end="\n"),
    "CR LF for a terminator": raw_x12(*BILLS, end="\r\n"),
    "CR for a terminator": raw_x12(*BILLS, end="\r"),
    "control characters": BARE.replace("*>", "*\x1f").translate({42: "\x1d", 126: "\x1c"}),
    "other marks": CLEAN.replace("*>", "*:").translate({42: "|", 126: "!"}),
    "a terminator of three bytes": raw_x12(*BILLS, end="…"),
    "an element separator of two bytes": CLEAN.replace("*", "§"),
    "three delimiters of several bytes": BARE.replace("*>", "*»").translate({42: "•", 126: "¶"}),
    "a mailbox line": MAILBOX + CLEAN,
    "several mailbox lines": f"\ufeff\r\nVISA*00* mailbox\r\n\r\n{MAILBOX}{CLEAN}",
    "a mailbox line of fixed width": MAILBOX.strip().ljust(80) + BARE,
    "a mailbox line and a separator of two bytes": MAILBOX + CLEAN.replace("*", "§"),
    "service requests": CLEAN.replace("GS*", "ISB*1~\nISE*260302*0600~\nGS*"),
    "indented": "\n" + textwrap.indent(CLEAN, "\t  "),
    "lines padded to 120": "".join(line.ljust(120) + "\n" for line in CLEAN.splitlines()),
    "a byte order mark": "\ufeff" + CLEAN,
    "an end-of-file mark": CLEAN + "\x1a",
    "no last terminator": CLEAN.removesuffix("~\n"),
    "an ISA whose spaces were collapsed": re.sub(" +", " ", CLEAN),
    **{f"wrapped at {width}": wrapped(BARE, width) for width in (7, 35, 80, 104, 105, 106, 132)},
}


def test_it_gives_the_records_and_the_paths_of_its_xml_twin():
    bill = " ".join(freight_bill("I1", name="ACME"))
    twin = interchange(("210", bill.replace("N1", "[N1").replace("LX", "] [LX") + " ]"))
    raw, xml = read(raw_x12(bill.split()), "x12"), read(twin, "x12")
    assert raw.records == xml.records
    paths = [set(found.profile.types["210"].paths) for found in (raw, xml)]
    assert {path.rpartition("/")[2] for path in paths[0] ^ paths[1]} == {"@Name", "@Control"}


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_the_same_records_however_it_is_laid_out(form):
    found = read(FORMS[form], "x12")
    assert found.records == read(CLEAN, "x12").records
    assert found.column("total_amount") == [100, Decimal("25.50")]
    assert [(flags(r), r["parties"][0]["name"]) for r in found.records][1] == ([], 'O"BRIEN <EAST>')


@pytest.mark.parametrize("size", [1, 2, 50, 106])
def test_it_does_not_depend_on_the_read_size(size, monkeypatch):
    expected = read(CLEAN, "x12").records
    monkeypatch.setattr(unpacked, "BLOCK_BYTES", size)
    for form in FORMS.values():
        assert read(form + "\n" * 2000, "x12").records == expected


def test_each_interchange_has_its_own_delimiters():
    second = raw_x12(freight_bill("I3", name="A#B"), end="\n").replace("*", "|").replace("#", "*")
    found = read(CLEAN + second, "x12")
    assert found.column("invoice_id") == ["I1", "I2", "I3"]
    assert found.records[2]["parties"][0]["name"] == "A*B"


def test_an_interchange_that_is_appended_twice_is_read_twice():
    """It is the receipts that mark the second one's invoices as repeats."""
    assert read(CLEAN * 2, "x12").column("invoice_id") == ["I1", "I2", "I1", "I2"]


def test_each_interchange_and_each_member_may_have_a_mailbox_line():
    parts = [MAILBOX + raw_x12(freight_bill(number)) for number in ("I1", "I2", "I3")]
    file = zipped({"a.txt": parts[0] + parts[1], "b.txt": parts[2]})
    assert read(file, "x12").column("invoice_id") == ["I1", "I2", "I3"]


@pytest.mark.parametrize("rest", [CLEAN[110:], CLEAN[-20:], "ISA*00*x~\n", "X" + CLEAN[1:]])
@pytest.mark.parametrize("before", ["", CLEAN], ids=["first", "after another"])
def test_the_rest_of_an_interchange_is_not_taken_for_a_mailbox_line(before, rest):
    file = zipped({"a.edi": raw_x12(freight_bill("I3")), "b.txt": before + rest + CLEAN})
    assert refusal(file, "x12").reason in ("truncated", "malformed_xml")


def test_xml_that_quotes_an_isa_is_xml():
    file = interchange(("210", " ".join(freight_bill("I1", name="ACME"))))
    assert read(f"<!--\n{ISA}~\n-->{file}", "x12").column("invoice_id") == ["I1"]


@pytest.mark.parametrize("trailer", ["IEA~", "IEA*1*000000001~"])
def test_a_second_interchange_that_is_cut_in_its_header_is_truncated(trailer):
    file = CLEAN.replace("IEA*1*000000001~", trailer) + "ISA*00*x~"
    assert refusal(file, "x12").reason == "truncated"


def test_a_composite_element_has_its_parts():
    mapping = "extends: x12\nextra: {unit: 'MEA/MEA04/subelement[1]'}"
    assert read(raw_x12([*BILLS[0], "MEA**G*5*LB>1"]), mapping).only["extra"] == {"unit": "LB"}


def test_its_bytes_are_in_the_mappings_encoding():
    file = raw_x12(freight_bill("I1", name="Québec")).encode("latin-1")
    assert "`encoding`" in refusal(file, "x12").detail
    assert read(file, "extends: x12\nencoding: latin-1").only["parties"][0]["name"] == "Québec"


@pytest.mark.parametrize("trailer", ["SE*8*0001~", "SE*8*0002~", "GE*2*1~", "IEA*1*000000001~"])
@pytest.mark.parametrize("after", ["", CLEAN], ids=["alone", "before another interchange"])
def test_a_missing_trailer_is_truncated(trailer, after):
    assert refusal(CLEAN.replace(trailer, "") + after, "x12").reason == "truncated"


def test_a_cut_anywhere_is_truncated():
    reasons = {cut: refusal(BARE[:cut], "x12").reason for cut in range(len(BARE) - 1)}
    assert set(reasons.values()) == {"truncated"}


@pytest.mark.parametrize(
    ("old", "new", "miscounted"),
    [
        ("SE*8*0001", "SE*9*0001", [True, False]),
        ("SE*8*0002", "SE**0002", [False, True]),
        ("SE*8*0001", "SE*0008*0001", [False, False]),
        ("C3*USD~\n", "", [True, True]),
        ("GE*2", "GE*3", [False, True]),
        ("IEA*1", "IEA*2", [False, True]),
        ("SE*8*0001", "SE*8*0009", [True, False]),
        ("SE*8*0001", "SE*8", [True, False]),
        ("GE*2*1", "GE*2*7", [False, True]),
        ("GE*2*1", "GE*2*0001 ", [False, False]),
        ("IEA*1*000000001", "IEA*1*000000002", [False, True]),
        ("IEA*1*000000001", "IEA", [False, True]),
    ],
)
def test_a_wrong_count_or_control_number_is_flagged(old, new, miscounted):
    records = read(CLEAN.replace(old, new), "x12").records
    assert ["record:miscounted" in flags(record) for record in records] == miscounted


ACKNOWLEDGEMENT = ("997", ["AK1*IM*1", "AK9*A*1*1*1"])


def test_a_set_that_is_lost_does_not_hide_behind_an_acknowledgement():
    file = raw_x12(BILLS[0], ACKNOWLEDGEMENT).replace("GE*2", "GE*3")
    refused = refusal(file, "x12")
    assert (refused.reason, "GE01" in refused.detail) == ("truncated", True)


def test_an_invoice_under_another_sets_number_is_not_skipped():
    assert refusal(raw_x12(BILLS[0], ("214", BILLS[1])), "x12").reason == "unsupported_format"


@pytest.mark.parametrize("kind", ["410", "811", "859", "880"])
@pytest.mark.parametrize("form", ["raw", "XML"])
def test_an_invoice_set_that_is_not_read_refuses_the_file(kind, form):
    sets = ("210", BILLS[0][:2]), (kind, ["BIG*20260301*I2"])
    file = raw_x12(*sets) if form == "raw" else interchange(*((k, " ".join(s)) for k, s in sets))
    refused = refusal(file, "x12")
    assert refused.reason == "unsupported_format"
    assert refused.detail.startswith(f"record 2: it is an invoice of type '{kind}'")


def test_a_carriers_own_skip_when_still_skips():
    found = read(CLEAN, "extends: x12\nskip_when: B3/B302 = 'I1'")
    assert (found.column("invoice_id"), found.profile.skipped) == (["I2"], 1)


def test_acknowledgements_are_skipped():
    found = read(raw_x12(ACKNOWLEDGEMENT, BILLS[0]), "x12")
    assert (found.column("record_index"), found.profile.skipped) == ([1], 1)
    alone = read(raw_x12(ACKNOWLEDGEMENT), "x12")
    assert (alone.records, alone.profile.skipped) == ([], 1)


def test_an_interchange_acknowledgement_is_skipped_too():
    found = read(f"{ISA}~TA1*000000001*260301*1200*A*000~IEA*0*000000001~", "x12")
    assert (found.records, found.profile.skipped) == ([], 1)


def test_an_ocean_invoice():
    segments = [
        "B3*B*OC1*BL1*PP**20260301*125000****ABCD",
        "N9*BN*BOOK1",
        "C3*USD",
        "R4*L*UN*CNSHA",
        "R4*D*UN*USLAX",
        "LX*1",
        "N7*ABCU*1234567",
        "L1*1***100000****OCE",
        "L1*2***25000****BAF",
    ]
    record = read(raw_x12(segments, kind="310"), "x12").only
    assert (record["invoice_id"], record["total_amount"], record["mode"]) == ("OC1", 1250, "sea")
    assert (charges(record, "amount"), flags(record)) == ([(1000,), (250,)], [])
    assert {"type": "booking", "number": "BOOK1"}.items() <= record["references"][0].items()


@pytest.mark.parametrize(
    "file",
    [
        CLEAN.replace("C3*USD", "SECRET text"),
        CLEAN.replace("ST*210", "ST*SECRET"),
        CLEAN.replace("SMITH", "SECRET\x01"),
        CLEAN + "SECRET",
    ],
    ids=["no segment", "no set", "a control character", "text after it"],
)
def test_a_refusal_does_not_quote_the_file(file):
    refused = refusal(file, "x12")
    assert (refused.reason, "SECRET" in refused.detail) == ("malformed_xml", False)
