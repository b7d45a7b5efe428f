import gzip
import io
import logging
import zlib

import pytest
from asn1crypto import core
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject

from tests.formats.sample import sample
from tests.harness.containers import in_base64, pdf, signed, zipped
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
