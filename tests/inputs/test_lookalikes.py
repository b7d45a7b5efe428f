import bz2
import io
import lzma
import tarfile

import pytest

from tests.harness.containers import in_base64, office_document
from tests.harness.extraction import refusal


def _tar():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.xml"))
    return out.getvalue()


FILES = {
    "CSV": "SECRET;total\n1;2\n",
    "JSON": '{"SECRET": 1}',
    "EDIFACT without its UNB": "UNH+1+SECRET'",
    "X12 without its ISA": "ST*210*SECRET~",
    "a web page": "<!doctype html><title>SECRET</title>",
    "a spreadsheet": office_document("xl/workbook.xml"),
    "an image": b"\xff\xd8\xff\xe0SECRET",
    "a tar archive": _tar(),
    "bzip2": bz2.compress(b"<Invoice/>"),
    "xz": lzma.compress(b"<Invoice/>"),
    "a PGP message": "-----BEGIN PGP MESSAGE-----\nSECRET",
    "a MIME message": "From: SECRET\nMIME-Version: 1.0\n\n<Invoice/>",
    "base64": in_base64(b"<?xml version='1.0'?><Invoice/>"),
    "XML with other text before it": "SECRET<?xml version='1.0'?><Invoice/>",
    "text in UTF-16": "SECRET".encode("utf-16"),
    "binary data": b"\1\2\3SECRET",
    "plain text": "SECRET",
}


@pytest.mark.parametrize("what", FILES)
def test_any_other_file_is_refused_as_what_it_looks_like(what):
    refused = refusal(FILES[what], "ubl")
    assert refused.reason == "unsupported_format"
    assert what in refused.detail.partition(";")[0]
    assert "SECRET" not in refused.detail
