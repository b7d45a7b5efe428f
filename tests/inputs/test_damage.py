"""Whatever happens to a file's bytes, it gives all of its records or a refusal."""

import gzip
import zipfile
from random import Random

import pytest

from freightfeed.errors import Refusal
from tests.harness.containers import (
    edifact_bill,
    freight_bill,
    in_base64,
    pdf,
    raw_edifact,
    raw_x12,
    signed,
    zipped,
    zipped_with_deflate64,
)
from tests.harness.extraction import flags, read, refusal

TRIALS = 1500
MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N, total_amount: {value: '5'}}"
A, B = (f"<?xml version='1.0'?><I><N>{name}</N></I>".encode() for name in "AB")
BOTH = b"<B><I><N>A</N></I><I><N>B</N></I></B>"
CHECKSUMMED = {
    "gzip": gzip.compress(BOTH, mtime=0),
    "zip": zipped({"a.xml": A, "note.txt": "Hello", "b.xml": B}),
    "stored zip": zipped({"a.xml": A, "b": B}, zipfile.ZIP_STORED),
    "Deflate64": zipped_with_deflate64("a.xml", BOTH),
    "nested zip": zipped({"a.p7m": signed(A), "b.zip": zipped({"b.pdf": pdf({"b.xml": B})})}),
    "pdf": pdf({"a.xml": A, "b.xml": B}),
}
UNCHECKED = {"p7m": signed(BOTH), "base64": in_base64(signed(BOTH))}
RAW_EDI = {
    "x12": raw_x12(freight_bill("A"), freight_bill("B")).encode(),
    "edifact": raw_edifact(edifact_bill("A", name="O?'HARE ?+ CO"), edifact_bill("B")).encode(),
}


def damaged(whole, seed):
    """Cut, or with a run of bytes flipped, lost, repeated, zeroed or put in."""
    random = Random(seed)
    start = random.randrange(len(whole))
    end = start + random.choice([1, 1, 2, 8, 40, 200])
    run = whole[start:end]
    flipped = bytes([run[0] ^ 1 << random.randrange(8)]) + run[1:]
    noise = random.randbytes(len(run))
    changes = [flipped, flipped, b"", run * 2, bytes(len(run)), noise, noise + run, None]
    change = random.choice(changes)
    return whole[:start] if change is None else whole[:start] + change + whole[end:]


def readings(whole, mapping):
    """The records of each damaged copy that is not refused, by its seed."""
    found = {}
    for seed in range(TRIALS):
        try:
            found[seed] = read(damaged(whole, seed), mapping).records
        except Refusal as refused:
            assert refused.reason != "internal_error"
    assert len(found) < TRIALS
    return found


@pytest.mark.parametrize("kind", CHECKSUMMED)
def test_a_container_with_checksums_gives_the_right_records_or_none(kind):
    """Damage that appends the whole file to itself gives marked repeats, which are not paid."""
    ids = {
        seed: [record["invoice_id"] for record in records if not record["repeat_of"]]
        for seed, records in readings(CHECKSUMMED[kind], MAPPING).items()
    }
    assert {seed: found for seed, found in ids.items() if found != ["A", "B"]} == {}


@pytest.mark.parametrize("kind", UNCHECKED)
def test_a_signed_file_gives_what_its_content_gives_or_nothing(kind):
    """The signature is not verified, so a changed letter in a value goes through."""
    counts = {seed: len(records) for seed, records in readings(UNCHECKED[kind], MAPPING).items()}
    assert {seed: count for seed, count in counts.items() if count != 2} == {}


@pytest.mark.parametrize("syntax", RAW_EDI)
def test_raw_edi_gives_each_invoice_once_or_says_that_it_is_miscounted(syntax):
    wrong = {
        seed: records
        for seed, records in readings(RAW_EDI[syntax], syntax).items()
        if len(records) != 2 and not any("record:miscounted" in flags(r) for r in records)
    }
    assert wrong == {}


@pytest.mark.parametrize("kind", CHECKSUMMED | UNCHECKED)
def test_a_container_that_is_cut_is_refused(kind):
    whole = (CHECKSUMMED | UNCHECKED)[kind].rstrip(b"\r\n=")
    for cut in range(len(whole)):
        with pytest.raises(Refusal) as raised:
            read(whole[:cut], MAPPING)
        assert raised.value.reason == "truncated" or cut < 24, cut


def test_a_gzip_file_that_is_cut_within_its_signature_is_truncated():
    assert refusal(b"\x1f", MAPPING).reason == "truncated"
