"""Ordinary differences between two savings of one file."""

import codecs
import gzip
import re

import pytest
from lxml import etree

from tests.formats.sample import FORMATS, sample
from tests.harness.extraction import flags, read, refusal

CODES = "EUR|CAD|MXN|KGM|KG|K|G|DE|SE|FR|IT|FI|EE|CAN|US|MEX|USA|TD01|INV01|I|SH|CN|BT|EX|Origen"


def declared(xml, encoding):
    return xml.replace("UTF-8", encoding)


def padded(xml):
    xml = re.sub(r">([^<>\s][^<>]*)</", ">\n\t\u00a0\\1  </", xml)
    start = xml.index("?>")
    values = r'( (?!xmlns)[\w:]+=")([^"]*)"'
    return xml[:start] + re.sub(values, r'\1 \2 "', xml[start:])


def reprefixed(xml):
    for prefix in re.findall(r"xmlns:(\w+)", xml):
        xml = re.sub(rf"(</?|xmlns:){prefix}(?=[:=])", rf"\1ns-{prefix}", xml)
    return xml


def indented(xml):
    root = etree.fromstring(xml.encode())
    etree.indent(root, "\t")
    return etree.tostring(root)


VARIATIONS = {
    "BOM": lambda xml: codecs.BOM_UTF8 + xml.encode(),
    "UTF-16": lambda xml: declared(xml, "UTF-16").encode("utf-16"),
    "UTF-16 big-endian": lambda xml: ("\ufeff" + declared(xml, "UTF-16")).encode("utf-16-be"),
    "UTF-16 without a BOM": lambda xml: declared(xml, "UTF-16LE").encode("utf-16-le"),
    "windows-1252": lambda xml: declared(xml, "windows-1252").encode("cp1252"),
    "ISO-8859-15": lambda xml: declared(xml, "ISO-8859-15").encode("iso-8859-15"),
    "character references": lambda xml: xml.encode("ascii", "xmlcharrefreplace"),
    "no declaration": lambda xml: xml.partition("\n")[2],
    "white space first": lambda xml: "\r\n  " + xml,
    "CRLF": lambda xml: xml.replace("\n", "\r\n"),
    "CR": lambda xml: xml.replace("\n", "\r"),
    "one line": lambda xml: re.sub(r">\s+<", "><", xml),
    "indented": indented,
    "padded": padded,
    "single quotes": lambda xml: xml.replace('"', "'"),
    "lower-case codes": lambda xml: re.sub(
        rf'(?<=[>"])({CODES})(?=[<"])', lambda code: code[0].lower(), xml
    ),
    "capital indicators": lambda xml: xml.replace(">false<", ">False<").replace(">true<", ">TRUE<"),
    "other prefixes": reprefixed,
    "CDATA": lambda xml: re.sub(r">([^<>\s][^<>]*)</", r"><![CDATA[\1]]></", xml),
    "comments in values": lambda xml: re.sub(r">(\d)", r">\1<!-- x -->", xml),
    "gzip": lambda xml: gzip.compress(xml.encode()),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("variation", VARIATIONS)
def test_a_variation_gives_the_clean_files_records_and_paths(name, variation):
    clean, varied = read(sample(name), name), read(VARIATIONS[variation](sample(name)), name)
    if variation == "lower-case codes":  # Regions and the file's own codes stay as written.
        for record in (*clean.records, *varied.records):
            record.update({name: str(record[name]).upper() for name in ("references", "parties")})
    assert varied.records == clean.records
    assert varied.profile.types == clean.profile.types


@pytest.mark.parametrize("name", FORMATS)
def test_bytes_in_another_encoding_than_declared_are_refused_by_name(name):
    refused = refusal(sample(name).encode("cp1252"), name)
    assert refused.reason == "malformed_xml"
    assert "encoding" in refused.detail


@pytest.mark.parametrize("name", ["ubl", "cii", "cte"])
def test_a_file_that_lost_its_namespace_declarations_is_read_and_flagged(name):
    record = read(re.sub(r'xmlns(:\w+)?="[^"]*"', "", sample(name)), name).only
    assert flags(record) == ["record:namespace_miss"]
    assert record | {"flags": []} == read(sample(name), name).only
