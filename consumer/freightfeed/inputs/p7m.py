"""The content of a CMS signature (.p7m), in DER or base64. The signature is not verified."""

import base64
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.lookalikes import Lookalike, Treatment
from freightfeed.inputs.member import Budget, Member, NoInvoice

NAME = "p7m"
SUFFIXES: tuple[str, ...] = (".p7m",)

# An ASN.1 sequence of any length that starts with the object identifier of signed data.
_SIGNED_DATA = re.compile(rb"\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02", re.S)
_START_BYTES = 17
_NOT_BASE64 = re.compile(rb"^\xef\xbb\xbf|-----[A-Z0-9 ]+-----|\s+")


def recognises(head: bytes) -> bool:
    if head.removeprefix(BOM_UTF8).startswith(b"<"):  # XML needs no attempt to decode base64.
        return False
    is_cut_short = len(head) < _START_BYTES and re.match(rb"\x30[\x80-\x84]", head)
    return bool(is_cut_short or _SIGNED_DATA.match(head) or _SIGNED_DATA.match(_from_base64(head)))


def _from_base64(text: bytes) -> bytes:
    """Decode up to the last whole group of four, without PEM lines. Empty if it is not base64."""
    letters = _NOT_BASE64.sub(b"", text)
    try:
        return base64.b64decode(letters[: len(letters) // 4 * 4], validate=True)
    except ValueError:
        return b""


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    from asn1crypto import cms  # Imported late, since most processes never see a signed file.

    limit = budget.limits.max_record_bytes
    data = content.read(limit + 1)
    if len(data) > limit:
        raise budget.limits.exceeded("max_record_bytes", "a signed file")
    data = data if data.startswith(b"\x30") else _from_base64(data)
    try:
        signed = cms.ContentInfo.load(data)
    except ValueError:
        reason = Reason.TRUNCATED if data else Reason.MALFORMED_XML
        raise Refusal(reason, "the signed file ends early, or is corrupt") from None
    try:
        inner = signed["content"]["encap_content_info"]["content"].native
        rest = data[data.index(signed.contents) + len(signed.contents) :]
        if rest.strip(b"\0\r\n") or not isinstance(inner, bytes | None):
            raise ValueError
    except (Refusal, MemoryError):  # The CPU time or memory limit was hit, which is not damage.
        raise
    except Exception:  # Damage can fail anywhere in asn1crypto, with any error.
        raise Refusal(Reason.MALFORMED_XML, "the signed file is corrupt") from None
    if inner is None:
        raise NoInvoice(Lookalike("a signature without the file that it signs", Treatment.SKIP))
    budget.unpack(len(inner))
    yield Member(None, io.BytesIO(inner))
