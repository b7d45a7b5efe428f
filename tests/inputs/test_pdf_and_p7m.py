import gzip
import io
import logging
import tarfile
import zipfile
import zlib

import pytest
from asn1crypto import core
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject

from tests.formats.sample import sample
from tests.harness.containers import ISA, in_base64, pdf, signed, zipped
from tests.harness.extraction import read, refusal

CII, FATTURA = sample("cii").encode(), sample("fatturapa").encode()


@pytest.mark.parametrize("options", [{}, {"is_packed": False}, {"password": ""}])
def test_a_pdf_gives_the_record_of_its_embedded_xml(options):
    found = read(pdf({"terms.txt": "Net 30", "factur-x.xml": CII}, **options), "cii")
    assert found.only == read(CII, "cii").only | {"member": "factur-x.xml"}
    assert found.profiles.skipped_members.names == ["terms.txt"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (pdf({}), "a PDF with no embedded invoice XML"),
        (pdf({"terms.txt": "Net 30"}), "only 'terms.txt'"),
        (pdf({"factur-x.xml": CII}, password="secret"), "needs a password"),
        (signed(None), "a signature without the file that it signs"),
        (signed("a,b\n1,2\n"), "CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_that_shows_no_invoice_is_refused_with_the_cause(file, cause):
    refused = refusal(file, "cii")
    assert (refused.reason, cause in refused.detail) == ("unsupported_format", True)


def test_what_a_download_leaves_after_a_pdf_is_passed_over_and_half_an_update_is_not():
    whole = pdf({"a.xml": CII})
    assert read(whole + b"<!-- served in 0.2 s -->", "cii").records
    assert refusal(whole + b"12 0 obj\n<<", "cii").reason == "truncated"


def test_a_file_that_is_attached_to_a_page_is_read():
    writer, out = PdfWriter(io.BytesIO(pdf({"a.xml": CII}))), io.BytesIO()
    spec = next(writer.attachment_list).pdf_object
    del writer.root_object["/Names"]
    writer.add_annotation(0, DictionaryObject({NameObject("/FS"): spec}))
    writer.write(out)
    assert read(out.getvalue(), "cii").only["member"] == "a.xml"


def test_an_update_that_replaces_the_embedded_file_gives_the_new_one():
    writer, out = PdfWriter(io.BytesIO(pdf({"a.xml": CII})), incremental=True), io.BytesIO()
    del writer.root_object["/Names"]
    writer.add_attachment("b.xml", CII.replace(b"EUR", b"USD"))
    writer.write(out)
    assert read(out.getvalue(), "cii").only["currency"] == "USD"


def _in_pieces(content):
    """As streaming signers write it: no lengths, and the content in pieces."""
    pieces = (content[start : start + 100] for start in range(0, len(content), 100))
    octets = b"".join(b"\4" + bytes([len(piece)]) + piece for piece in pieces)
    kind = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
    inner = b"\x30\x80" + kind + b"\1\xa0\x80\x24\x80" + octets + bytes(6)
    return b"\x30\x80" + kind + b"\2\xa0\x80\x30\x80\2\1\1\x31\0" + inner + b"\x31\0" + bytes(6)


SIGNED = {
    "DER": signed(FATTURA),
    "BER": _in_pieces(FATTURA),
    "base64": in_base64(signed(FATTURA)),
    "base64 on one line": in_base64(signed(FATTURA)).replace(b"\r\n", b""),
    "PEM": b"-----BEGIN PKCS7-----\n" + in_base64(signed(FATTURA)) + b"-----END PKCS7-----\n",
    "signed twice": signed(signed(FATTURA)),
    "with a line break after it": signed(FATTURA) + b"\r\n",
    "gzipped": gzip.compress(signed(FATTURA)),
}


@pytest.mark.parametrize("form", SIGNED)
def test_a_signed_file_gives_the_record_of_its_content(form):
    assert read(SIGNED[form], "fatturapa") == read(FATTURA, "fatturapa")


def test_a_signed_zip_is_opened_in_turn():
    assert read(signed(zipped({"a.xml": FATTURA})), "fatturapa").only["member"] == "a.xml"


@pytest.mark.parametrize("wrap", [signed, lambda xml: in_base64(signed(xml))])
def test_two_signed_files_joined_are_not_taken_for_the_first(wrap):
    assert refusal(wrap(FATTURA) + wrap(FATTURA + b" "), "fatturapa").reason == "malformed_xml"


def test_two_pdfs_joined_are_not_taken_for_one():
    joined = pdf({"a.xml": CII}) + pdf({"b.xml": CII.replace(b"EUR", b"USD")})
    assert refusal(joined, "cii").reason == "malformed_xml"


@pytest.mark.parametrize(
    "file", [pdf({"a.xml": CII + b" " * 10**6}), signed(CII + b" " * 10**6)], ids=["pdf", "p7m"]
)
def test_what_is_held_in_memory_has_a_limit(file):
    assert "MAX_RECORD_BYTES" in refusal(file, "cii", max_record_bytes=500_000).detail


@pytest.mark.parametrize("wrap", [lambda xml: pdf({"a.xml": xml}), signed], ids=["pdf", "p7m"])
def test_what_they_hold_counts_against_the_files_budget(wrap):
    wrapped = wrap(CII + b" " * 10_000)
    limit = len(wrapped) + 5000
    assert "MAX_FILE_BYTES" in refusal(gzip.compress(wrapped), "cii", max_file_bytes=limit).detail


def test_a_pdfs_files_count_as_members():
    assert "MAX_MEMBERS" in refusal(pdf({"a.xml": CII, "b.txt": "x"}), "cii", max_members=1).detail


def test_a_pdf_that_is_cut_within_a_long_stream_is_truncated():
    whole = pdf({"a.xml": CII, "b.txt": "x" * 20_000}, is_packed=False)
    assert refusal(whole[:15_000], "cii").reason == "truncated"


def test_a_listed_file_whose_content_is_missing_refuses_the_pdf():
    whole = pdf({"a.xml": CII, "b.xml": CII.replace(b"EUR", b"USD")})
    damaged = whole.replace(b"/EF", b"/XX", 1).replace(
        b"/Type /EmbeddedFile", b"/Kind /EmbeddedFile"
    )
    assert refusal(damaged, "cii").detail == "the PDF is corrupt"


def test_an_embedded_file_without_its_checksum_is_corrupt(monkeypatch):
    compress = zlib.compress
    monkeypatch.setattr(zlib, "compress", lambda data: compress(data)[:-4])
    assert refusal(pdf({"a.xml": CII}), "cii").detail == "the PDF is corrupt"


def test_pypdfs_warnings_about_a_file_stay_out_of_the_log(caplog):
    caplog.set_level(logging.WARNING, "pypdf")
    assert read(b"\n" + pdf({"a.xml": CII}), "cii").records
    assert caplog.records == []


def test_signed_content_that_is_not_bytes_is_corrupt():
    file = _in_pieces(b"x").replace(b"\7\1\xa0\x80\x24\x80\4", b"\7\x63\xa0\x80\x30\x80\2")
    assert refusal(file, "fatturapa").detail == "the signed file is corrupt"


def test_a_lack_of_memory_is_not_taken_for_a_corrupt_signed_file(monkeypatch):
    def run_out(_):
        raise MemoryError

    monkeypatch.setattr(core.OctetString, "native", property(run_out))
    monkeypatch.setattr(core.ParsableOctetString, "native", property(run_out))
    assert refusal(SIGNED["DER"], "fatturapa").reason == "limit_exceeded"


AROUND = {
    "a byte order mark": (b"\xef\xbb\xbf", b""),
    "zeros": (bytes(128), bytes(200_000)),
    "blank lines": (b"\r\n" * 50, b"\r\n" * 9000),
    "a print job's header": (b"\x1b%-12345X@PJL\r\n", b"\x1a" * 5000),
    "a web server's warning": (b"<br />\n<b>Notice</b>: line 3<br />\n", b" " * 5000),
}


@pytest.mark.parametrize("what", AROUND)
def test_bytes_before_and_padding_after_a_pdf_make_no_difference(what):
    before, after = AROUND[what]
    assert read(before + pdf({"a.xml": CII}) + after, "cii").only["member"] == "a.xml"
    found = read(zipped({"a.xml": CII, "a.pdf": before + pdf({}) + after}), "cii")
    assert (found.profiles.skipped_members.names, found.profile.unread) == (["a.pdf"], [])
    assert refusal(before + pdf({"a.xml": CII})[:-30] + after, "cii").reason == "truncated"


def test_a_file_that_only_has_a_pdf_near_its_start_is_not_taken_for_one():
    inner, tar = pdf({}), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        info = tarfile.TarInfo("a.pdf")
        info.size = len(inner)
        archive.addfile(info, io.BytesIO(inner))
    assert "a tar archive" in refusal(tar.getvalue(), "cii").detail
    stored = zipped({"a.pdf": inner, "a.xml": CII}, zipfile.ZIP_STORED)
    assert read(stored, "cii").only["member"] == "a.xml"
    assert read(signed(pdf({"a.xml": CII})), "cii").only["member"] == "a.xml"
    assert refusal(ISA.encode() + b"~BIN*9*" + inner, "x12").reason != "unsupported_format"
    quoting = "<I><N>%PDF-1.4\n1 0 obj %%EOF</N></I>"
    assert read(quoting, "record: I\nrequired: []\nfields: {invoice_id: N}").records


OTHER_BILL = CII.replace(b"EUR", b"USD")
EMAIL = "From: a@example.test\nMIME-Version: 1.0\n\nPlease collect"
XMP_ELEMENT = "<fx:DocumentFileName>own.xml</fx:DocumentFileName>"
XMP_ATTRIBUTE = '<rdf:Description fx:DocumentFileName="own.xml"/>'


@pytest.mark.parametrize(
    ("own", "other", "relationships", "xmp"),
    [
        ("factur-x.xml", "terminal.xml", ["Supplement", "Alternative"], None),
        ("factur-x.xml", "terminal.pdf", ["Supplement", "Data"], None),
        ("factur-x.xml", "terminal.pdf", ["Unspecified", "Source"], None),
        ("xrechnung.xml", "terminal.xml", [], None),
        ("ZUGFeRD-invoice.xml", "factur-x.xml", ["Supplement", "Alternative"], None),
        ("own.xml", "factur-x.xml", ["Supplement"], None),
        ("own.xml", "factur-x.xml", ["Alternative", "Alternative"], XMP_ELEMENT),
        ("own.xml", "terminal.xml", ["Data", "Supplement"], XMP_ATTRIBUTE),
        ("factur-x.xml", "terminal.xml", ["Data", "Data"], XMP_ELEMENT),
    ],
)
def test_an_invoice_that_is_attached_as_evidence_is_skipped(own, other, relationships, xmp):
    evidence = pdf({"factur-x.xml": OTHER_BILL}) if other.endswith("pdf") else OTHER_BILL
    found = read(pdf({other: evidence, own: CII}, relationships=relationships, xmp=xmp), "cii")
    assert (found.only["member"], found.only["currency"]) == (own, "EUR")
    assert (found.profiles.skipped_members.names, found.profile.unread) == ([other], [])


@pytest.mark.parametrize(
    ("first", "relationships"), [("a.xml", []), ("factur-x.xml", ["Alternative"] * 2)]
)
def test_two_invoices_of_which_neither_is_marked_as_evidence_are_both_read(first, relationships):
    file = pdf({first: CII, "b.xml": OTHER_BILL}, relationships=relationships)
    assert sorted(read(file, "cii").column("currency")) == ["EUR", "USD"]


def test_whatever_else_is_attached_to_a_factur_x_invoice_is_skipped():
    others = {"broken.xml": "<A>", "hours.csv": "a,b\n", "order.eml": EMAIL, "z.zip": b"PK\3\4"}
    found = read(pdf(others | {"factur-x.xml": CII}), "cii")
    assert (found.profiles.skipped_members.names, found.profile.unread) == (list(others), [])


@pytest.mark.parametrize(
    ("attached", "relationships", "unread"),
    [
        ({"order.eml": EMAIL}, ["Supplement"], []),
        ({"print.joboptions": "Quality high"}, [], []),
        ({"order.eml": EMAIL}, [], ["member 'a.pdf/order.eml'"]),
        ({"terminal.xml": OTHER_BILL}, ["Supplement"], ["member 'a.pdf'"]),
    ],
)
def test_a_copy_for_reading_with_an_attachment_refuses_no_zip(attached, relationships, unread):
    found = read(zipped({"a.xml": CII, "a.pdf": pdf(attached, relationships=relationships)}), "cii")
    assert found.only["member"] == "a.xml"
    assert [place for each in found.profile.unread for place in each.places] == unread
