"""Several XML documents in one file."""

import pytest

from freightfeed.extract.streaming import stream
from tests.formats.sample import sample
from tests.harness.containers import freight_bill, raw_x12, zipped
from tests.harness.extraction import flags, read, refusal

MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N, account_number: ../H}"
SOAP_FRAME = (
    '<S:Envelope xmlns:S="http://schemas.xmlsoap.org/soap/envelope/"><S:Body/></S:Envelope>'
)
DECLARED = "<?xml version='1.0' encoding='{}'?>\n<B><H>{}</H><I><N>é</N></I></B>"


@pytest.mark.parametrize("between", ["", "\r\n", "\n<!-- </B> -->\n", "\ufeff", "<?pi x?> "])
@pytest.mark.parametrize("size", [3, 32_768])
def test_each_is_read_with_its_own_headers(between, size, monkeypatch):
    monkeypatch.setattr(stream, "FEED_BYTES", size)
    parts = [
        DECLARED.format("UTF-8", 1),
        "<B><B></B><I><N>2</N></I></B>",
        "<I />",
        "<I><N>4</N></I>",
    ]
    found = read(between.join(parts), MAPPING)
    assert found.column("invoice_id") == ["é", "2", None, "4"]
    assert found.column("account_number") == ["1", None, None, None]
    assert found.column("record_index") == [0, 1, 2, 3]


def test_each_has_its_own_encoding():
    file = b"".join(DECLARED.format(name, 1).encode(name) for name in ("ISO-8859-1", "UTF-8"))
    assert read(file, MAPPING).column("invoice_id") == ["é", "é"]


def test_a_soap_frame_before_a_finvoice_is_passed_over():
    found = read(SOAP_FRAME + sample("finvoice"), "finvoice")
    assert (found.records, found.profile.unread) == (
        read(sample("finvoice"), "finvoice").records,
        [],
    )


def test_a_fault_in_a_later_one_refuses_all_and_names_it():
    whole = DECLARED.format("UTF-8", 1)
    refused = refusal(whole + whole[:-6], MAPPING)
    assert (refused.reason, refused.detail.startswith("document 2, record 2")) == (
        "truncated",
        True,
    )
    assert "may be cut off" in refusal(whole[:-4] + whole, MAPPING).detail


@pytest.mark.parametrize(
    ("file", "mapping"),
    [(sample("ubl"), "ubl"), (raw_x12(freight_bill("I1")), "x12")],
    ids=["XML", "X12"],
)
def test_a_transfer_that_is_appended_twice_gives_marked_repeats(file, mapping):
    first, again = read(file * 2, mapping).records
    assert (first["repeat_of"], first["purpose"], flags(first)) == (None, "original", [])
    assert (again["repeat_of"].endswith("-0"), again["purpose"]) == (True, "copy")
    assert {"record:repeat", "record:not_payable"} <= set(flags(again))


@pytest.mark.parametrize("name", ["a b", " http://example.org/x y ", "é|^"])
def test_a_namespace_name_need_not_be_a_uri(name):
    xml = f"<B xmlns:unused='{name}' xmlns='{name}'><I><N>1</N></I></B>"
    record = read(xml, MAPPING).only
    assert (record["invoice_id"], flags(record)) == ("1", ["account_number:missing"])


def test_a_document_that_another_member_holds_inside_a_frame_is_read_once():
    file = zipped({"framed.xml": SOAP_FRAME + sample("finvoice"), "bare.xml": sample("finvoice")})
    found = read(file, "finvoice")
    assert (found.only["member"], found.profile.unread) == ("framed.xml", [])


@pytest.mark.parametrize("other", ["<Bills><Bill/></Bills>", SOAP_FRAME])
def test_a_later_document_without_records_is_unread(other):
    [unread] = read("<I><N>1</N></I>" + other, MAPPING).profile.unread
    assert unread.places == ["document 2"]


@pytest.mark.parametrize("xml", ["<a:/>\n", "<a:><I/></a:>", "<:><I/></:>"])
def test_a_root_without_a_local_name_is_refused(xml):
    assert refusal(xml, MAPPING).reason in ("malformed_xml", "truncated")
