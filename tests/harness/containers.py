"""Files wrapped as carriers wrap them."""

import base64
import io
import struct
import zipfile
import zlib
from itertools import zip_longest

import inflate64
from asn1crypto import cms
from pypdf import PdfWriter
from pypdf.generic import NameObject, StreamObject


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """`members` are contents by name, or pairs of both."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def zipped_with_deflate64(name, content, packed=None):
    """A zip of one member. It is stored first, and its two headers are then corrected."""
    if packed is None:
        deflater = inflate64.Deflater()
        packed = deflater.deflate(content) + deflater.flush()
    file = bytearray(zipped({name: packed}, zipfile.ZIP_STORED))
    for method in (8, file.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H4xLLL", file, method, 9, zlib.crc32(content), len(packed), len(content))
    return bytes(file)


def office_document(main_part):
    """Such as `xl/workbook.xml` for a spreadsheet."""
    return zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": "<R/>", main_part: "<M/>"})


def open_document(kind):
    members = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": "<C/>"}
    return zipped(members, zipfile.ZIP_STORED)


def pdf(files, *, password=None, is_packed=True, relationships=(), xmp=None):
    """One blank page, with these contents embedded under their names.

    `relationships` are the files' AFRelationship values, in their order.
    """
    writer, out = PdfWriter(), io.BytesIO()
    writer.add_blank_page(100, 100)
    if xmp:
        metadata = StreamObject()
        metadata.set_data(xmp.encode())
        writer.root_object[NameObject("/Metadata")] = writer._add_object(metadata)
    for (name, content), relationship in zip_longest(files.items(), relationships):
        spec = writer.add_attachment(name, _bytes(content)).pdf_object
        if relationship:
            spec[NameObject("/AFRelationship")] = NameObject(f"/{relationship}")
        stream = spec["/EF"]["/F"]
        if is_packed:
            stream.set_data(zlib.compress(stream.get_data()))
            stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(out)
    return out.getvalue()


def signed(content):
    """A p7m in DER, with no signer. None leaves the content out, as a detached signature does."""
    inner = {"content_type": "data"} | ({"content": _bytes(content)} if content else {})
    data = {"version": "v1", "digest_algorithms": [], "signer_infos": []}
    data["encap_content_info"] = inner
    return cms.ContentInfo({"content_type": "signed_data", "content": data}).dump()


def in_base64(content):
    return base64.encodebytes(content).replace(b"\n", b"\r\n")


def freight_bill(number, cents=10_000, name="SMITH & SONS"):
    """The segments of a 210, between its ST and its SE."""
    return [
        f"B3**{number}*PRO1*PP*L*20260301*{cents}****ABCD",
        "C3*USD",
        f"N1*SH*{name}",
        "N4*NEWARK*NJ*07102",
        "LX*1",
        f"L1*1***{cents}****400",
    ]


ISA = (
    "ISA*00*          *00*          *02*ABCD           *ZZ*PAYER          "
    "*260301*1200*U*00401*000000001*0*P*>"
)


def raw_edifact(*messages, kind="INVOIC", start="UNA:+.? 'UNB+UNOC:3", end="'\n"):
    """One interchange. A message is its segments, or its type and those."""
    lines = [f"{start}+CARRIER+PAYER+260301:1200+77"]
    for place, each in enumerate(messages, 1):
        own, body = each if isinstance(each, tuple) else (kind, each)
        lines += [f"UNH+{place}+{own}:D:96A:UN", *body, f"UNT+{len(body) + 2}+{place}"]
    return "".join(line + end for line in [*lines, f"UNZ+{len(messages)}+77"])


def edifact_bill(number, amount="100.50", name="SMITH & SONS <EAST>"):
    """The segments of an INVOIC with one line."""
    return [
        f"BGM+380+{number}+9",
        "DTM+137:20260301:102",
        f"NAD+SE+++{name}",
        "CUX+2:EUR:4",
        "LIN+1",
        f"MOA+203:{amount}",
        "UNS+S",
        f"MOA+77:{amount}",
    ]


def raw_x12(*sets, kind="210", end="~\n"):
    """One interchange. A set is its segments, or its type and those."""
    lines = [ISA, "GS*IM*ABCD*PAYER*20260301*1200*1*X*004010"]
    for place, each in enumerate(sets, 1):
        own, body = each if isinstance(each, tuple) else (kind, each)
        lines += [f"ST*{own}*{place:04}", *body, f"SE*{len(body) + 2}*{place:04}"]
    return "".join(line + end for line in [*lines, f"GE*{len(sets)}*1", "IEA*1*000000001"])
