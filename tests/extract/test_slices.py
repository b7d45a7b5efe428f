"""Reading an invoice in slices changes none of its values, and nothing in its profile.

Set SLICE_SEEDS to try more generated invoices.
"""

import json
import os
from io import BytesIO
from random import Random

import pytest

from freightfeed.errors import Refusal
from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import built_in_formats
from freightfeed.record.long_invoice import STORED
from tests.extract import long_invoices
from tests.harness import parcels
from tests.harness.containers import raw_x12
from tests.harness.corpus import CORPUS, audit_facts, expected_rows, needs_corpus
from tests.harness.extraction import flags, mapping_of, read, refusal

SEEDS = range(int(os.environ.get("SLICE_SEEDS", "12")))


def outcome(content, mapping, **limits):
    try:
        found = read(content, mapping, max_cpu_seconds_per_mib=100, **limits)
    except Refusal as refused:
        return refused.reason, None
    for each in (t for p in found.profiles.by_format.values() for t in p.types.values()):
        # These two are estimates, which depend on how many values are counted at once.
        each.values = {}
        each.traits = {key: n for key, n in each.traits.items() if key[0] != "placeholder"}
    return found.records, found.profiles.by_format


def is_sliced(content, mapping, size):
    seen = []
    stored = BytesIO(content.encode() if isinstance(content, str) else content)
    read_file(stored, mapping_of(mapping), Limits(slice_after_elements=size), seen.extend)
    return any(STORED in invoice for invoice in seen)


def assert_same_in_slices(content, mapping, size):
    records, profiles = outcome(content, mapping)
    sliced_records, sliced_profiles = outcome(content, mapping, slice_after_elements=size)
    assert sliced_records == records
    assert sliced_profiles == profiles


def corpus_files():
    files = {name: name.partition("/")[0] for name in expected_rows()}
    files |= {name: case["mapping"] for name, case in audit_facts().items()}
    return sorted(pair for pair in files.items() if pair[1] in built_in_formats())


@needs_corpus
@pytest.mark.parametrize(("name", "mapping"), corpus_files())
def test_a_public_file_is_the_same_in_slices(name, mapping):
    assert_same_in_slices((CORPUS / name).read_bytes(), mapping, Random(name).randint(8, 120))


@needs_corpus
def test_the_public_parcel_bills_are_really_sliced():
    for name in ("omniparser__2_ups_edi_210.input.txt", "X12.NET__FedEx_SampleInvoice1.txt"):
        assert is_sliced((CORPUS / "wrapped" / name).read_bytes(), "x12", 100)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", long_invoices.FORMS)
def test_a_generated_invoice_is_the_same_in_slices(form, seed):
    random = Random(f"{form} {seed}")
    content, mapping = long_invoices.FORMS[form](random)
    size = random.randint(120, 250) if mapping == "x12" else random.randint(40, 150)
    assert_same_in_slices(content, mapping, size)
    assert is_sliced(content, mapping, size)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("path", long_invoices.PATHS_FROM_THE_INVOICE)
def test_a_path_from_the_invoice_sees_all_its_packages(path, seed):
    mapping = long_invoices.OWN_MAPPING + f"  account_number: {json.dumps(path)}"
    content = long_invoices.own_xml(Random(seed))
    assert_same_in_slices(content, mapping, 60)
    assert is_sliced(content, mapping, 60)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("path", long_invoices.PATHS_FROM_A_PACKAGE)
def test_a_path_from_a_package_sees_the_other_packages(path, seed):
    mapping = long_invoices.OWN_MAPPING.replace("service: Service", f"service: {json.dumps(path)}")
    assert_same_in_slices(long_invoices.own_xml(Random(seed)), mapping, 60)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("count(preceding-sibling::Package)", "too many of its elements"),
        ("string-length(record())", "all the text"),
        ("count(../Package/Weight | Service)", "joins the matches"),
    ],
)
def test_an_invoice_that_slices_would_misread_is_read_whole_or_refused(path, cause):
    mapping = long_invoices.OWN_MAPPING.replace("service: Service", f"service: {json.dumps(path)}")
    content = long_invoices.own_xml(Random(0), packages=400)
    assert_same_in_slices(content, mapping, 200)
    refused = refusal(content, mapping, slice_after_elements=200, max_record_nodes=4000)
    assert refused.reason == "limit_exceeded"
    assert cause in refused.detail


def test_the_limits_on_a_record_apply_to_each_slice():
    limits = {"max_record_nodes": 20_000, "max_record_bytes": 200_000}
    content = parcels.x12_bill(300)
    assert refusal(content, "x12", **limits).reason == "limit_exceeded"
    invoice = read(content, "x12", slice_after_elements=2000, **limits).only
    assert (len(invoice["shipments"]), invoice["unexplained_amount"]) == (300, 0)


def test_a_long_invoice_between_others_keeps_its_place_and_its_trailers_flag():
    sets = [parcels.x12_segments(count, seed) for seed, count in enumerate((1, 30, 2))]
    content = raw_x12(*sets).replace(f"SE*{len(sets[1]) + 2}*", "SE*7*")
    assert_same_in_slices(content, "x12", 400)
    records = read(content, "x12", slice_after_elements=400).records
    assert list(map(flags, records)) == [[], ["record:miscounted"], []]


def test_a_long_invoice_that_is_cut_short_is_refused():
    content = parcels.x12_bill(100)[:-3000]
    assert refusal(content, "x12", slice_after_elements=400).reason == "truncated"


@pytest.mark.parametrize("seed", range(10 * len(SEEDS)))
def test_a_random_path_gives_the_same_in_slices(seed):
    random = Random(seed)
    if seed % 2:
        source = json.dumps(long_invoices.random_source(random, "Invoice"))
        mapping = f"{long_invoices.OWN_MAPPING}  account_number: {source}"
    else:
        source = json.dumps(long_invoices.random_source(random, "Package"))
        mapping = long_invoices.OWN_MAPPING.replace("service: Service", f"service: {source}")
    assert_same_in_slices(long_invoices.own_xml(random, 25), mapping, 60)


PACKAGES = """
record: I
required: []
fields: {invoice_id: N, total_amount: T}
items: {weight_lbs: {path: P/W, pick: sum}, length_in: Length}
shipments: {each: P, weight_lbs: W}"""


@pytest.mark.parametrize(
    ("odd", "flagged"),
    [
        ("<P><W unit='kg'>1</W></P>", "items[0].weight_lbs:unknown_unit"),
        ("<P><I><N>2</N><T>5</T></I></P>", "record:ambiguous"),
        ("<P><W>12,5</W></P>", "total_amount:ambiguous"),
        ("<LengthUnit>cm</LengthUnit>", "items[0].length_in:unknown_unit"),
    ],
)
def test_a_doubt_that_one_slice_raises_reaches_the_whole_invoice(odd, flagged):
    packages = "<P><W>2</W></P>" * 60
    xml = f"<I><N>1</N><T>1,250</T><Length>9</Length>{packages}{odd}{packages}</I>"
    assert is_sliced(xml, PACKAGES, 20)
    assert flagged in flags(read(xml, PACKAGES).only)
    assert_same_in_slices(xml, PACKAGES, 20)


def test_a_nested_invoice_that_spans_several_slices_is_flagged():
    packages = "<P><W>2</W></P>" * 60
    xml = f"<I><N>1</N><T>5</T>{packages}<I><N>2</N>{packages}<T>9</T></I></I>"
    assert is_sliced(xml, PACKAGES, 20)
    assert "record:ambiguous" in flags(read(xml, PACKAGES, slice_after_elements=20).only)
