"""`freightfeed.read`, as another program calls it."""

import decimal
import gc
import gzip
import io
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest

import freightfeed
from freightfeed.api import reading
from freightfeed.json_form import as_json
from freightfeed.mapping.loader import Loader
from tests.harness import parcels
from tests.harness.batches import batch, invoices
from tests.harness.commands import freightfeed as command
from tests.harness.programs import CHECKOUT

DEMO = CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml"
FILE = batch("a", 3)


@pytest.fixture
def carriers(tmp_path):
    (tmp_path / "carriers").mkdir()
    shutil.copy(DEMO, tmp_path / "carriers")
    return tmp_path / "carriers"


def numbers(*arguments, **options):
    return [record["invoice_id"] for record in freightfeed.read(*arguments, **options)]


def totals(content):
    return [record["total_amount"] for record in freightfeed.read(content, DEMO)]


def test_a_path_gives_the_records_of_parse_with_decimals_and_dates(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(FILE)
    records = list(freightfeed.read(path, DEMO))
    assert (type(records[0]["total_amount"]), type(records[0]["bill_date"])) == (Decimal, date)
    parsed = command("parse", path, "-m", DEMO).records
    for ours, theirs in zip(records, parsed, strict=True):
        theirs["source"]["sequence"] = None
        times = {"ingested_at": None, "arrived_at": None}
        assert as_json(ours | times) == as_json(theirs | times)


def test_bytes_and_open_files_give_the_same_records():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(FILE))
    os.close(writer)
    after_a_header = io.BytesIO(b"header" + FILE)
    after_a_header.seek(6)
    with os.fdopen(reader, "rb") as pipe:
        for file in (FILE, bytearray(FILE), memoryview(FILE), after_a_header, pipe):
            assert numbers(file, DEMO) == ["a-0", "a-1", "a-2"]
        assert not pipe.closed


def test_a_file_in_text_mode_is_turned_down():
    with pytest.raises(TypeError, match="binary mode"):
        freightfeed.read(io.StringIO(FILE.decode()), DEMO)


def test_a_pause_in_a_file_that_does_not_block_is_not_taken_for_its_end():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with os.fdopen(reader, "rb", 0) as pipe, os.fdopen(writer, "wb", 0) as other_end:
        other_end.write(FILE)
        with pytest.raises(TypeError, match="blocking"):
            freightfeed.read(pipe, DEMO)


def test_a_refusal_comes_before_any_record():
    with pytest.raises(freightfeed.Refusal) as refusal:
        freightfeed.read(batch("a", 600)[:-100], DEMO)
    assert refusal.value.reason is freightfeed.Reason.TRUNCATED
    assert "record 600" in refusal.value.detail


@pytest.mark.parametrize("limit", [{"max_file_bytes": 100}, {"max_cpu_seconds_per_mib": 1e-9}])
@pytest.mark.parametrize("form", [bytes, io.BytesIO])
def test_the_limits_apply(limit, form):
    with pytest.raises(freightfeed.Refusal, match=next(iter(limit)).upper()):
        freightfeed.read(form(FILE), DEMO, **limit)


def test_an_invoice_that_comes_twice_in_a_file_is_marked():
    first, second = freightfeed.read(invoices("1", "1"), DEMO)
    assert (first["repeat_of"], second["repeat_of"]) == (None, first["record_id"])


def test_a_wrong_mapping_is_a_config_error(tmp_path):
    with pytest.raises(freightfeed.ConfigError, match=r"Known: .*ubl"):
        freightfeed.read(FILE, "DEMO", tmp_path)


def test_an_unchanged_mapping_is_loaded_once(carriers, monkeypatch):
    loads, load = [], Loader.load
    monkeypatch.setattr(Loader, "load", lambda *a, **k: loads.append(1) or load(*a, **k))
    assert numbers(FILE, "DEMO", carriers.parent) == numbers(FILE, "DEMO", carriers.parent)
    assert len(loads) == 1


def test_a_change_to_a_mapping_or_to_its_base_is_noticed(carriers):
    def scac():
        return next(freightfeed.read(FILE, "OWN", carriers.parent))["scac"]

    (carriers / "OWN.yaml").write_text("extends: DEMO\n")
    assert scac() == "DEMO"
    (carriers / "DEMO.yaml").write_text(DEMO.read_text().replace("scac: DEMO", "scac: BASE"))
    assert scac() == "BASE"
    (carriers / "OWN.yaml").write_text("extends: DEMO\nscac: MINE\n")
    assert scac() == "MINE"
    (carriers / "OWN.yaml").unlink()
    with pytest.raises(freightfeed.ConfigError):
        scac()


def test_a_change_to_an_xsd_is_noticed(carriers):
    def allow(root):
        (carriers / "own.xsd").write_text(
            '<schema xmlns="http://www.w3.org/2001/XMLSchema" '
            f'targetNamespace="urn:example:demo-freight:v2"><element name="{root}"/></schema>'
        )

    (carriers / "OWN.yaml").write_text("extends: DEMO\nxsd: own.xsd\n")
    allow("Batch")
    assert len(numbers(FILE, "OWN", carriers.parent)) == 3
    allow("Other")
    with pytest.raises(freightfeed.Refusal, match="schema_invalid"):
        freightfeed.read(FILE, "OWN", carriers.parent)


def test_a_new_file_that_takes_the_name_of_a_built_in_format_is_noticed(carriers):
    assert numbers(FILE, "ubl", carriers.parent) == [None, None, None]
    shutil.copy(DEMO, carriers / "ubl.yaml")
    assert numbers(FILE, "ubl", carriers.parent) == ["a-0", "a-1", "a-2"]


def test_threads_get_their_own_files_records():
    files = [batch(f"file{number}", 50) for number in range(12)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(totals, files)) == list(map(totals, files))


def test_the_callers_decimal_context_rounds_nothing():
    def facts():
        records = freightfeed.read(FILE, DEMO)
        return [(r["total_amount"], r["line_items"], r["flags"]) for r in records]

    def with_two_digits():
        with decimal.localcontext(prec=2):
            return facts()

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(with_two_digits).result() == with_two_digits() == facts()


def test_the_process_is_left_as_it_was():
    before = gc.get_threshold(), gc.get_freeze_count(), gc.isenabled(), set(threading.enumerate())
    handler = signal.getsignal(signal.SIGPROF)
    signal.setitimer(signal.ITIMER_PROF, 1000, 1000)
    try:
        assert len(numbers(FILE, DEMO)) == 3
        assert signal.getitimer(signal.ITIMER_PROF)[1] == 1000
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    assert signal.getsignal(signal.SIGPROF) is handler
    after = gc.get_threshold(), gc.get_freeze_count(), gc.isenabled(), set(threading.enumerate())
    assert after == before


def test_ctrl_c_stops_the_pass(monkeypatch):
    def endless(*_, **__):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        while True:
            pass

    monkeypatch.setattr(reading, "read_alone", endless)
    # A shell starts its background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            freightfeed.read(FILE, DEMO)
    finally:
        signal.signal(signal.SIGINT, before)
    monkeypatch.undo()
    assert len(numbers(FILE, DEMO)) == 3  # This would wait if the earlier pass had not ended.


def test_a_variable_that_changes_between_two_calls_is_heeded(monkeypatch):
    assert len(numbers(FILE, DEMO)) == 3
    monkeypatch.setenv("FREIGHTFEED_MAX_FILE_BYTES", "10")
    with pytest.raises(freightfeed.Refusal, match="MAX_FILE_BYTES"):
        freightfeed.read(FILE, DEMO)


@pytest.mark.parametrize(
    ("statement", "spared"),
    [
        ("import freightfeed", {"pydantic", "lxml", "freightfeed.errors", "freightfeed.api"}),
        ("from freightfeed import read", {"confluent_kafka", "fsspec", "typer"}),
    ],
)
def test_an_import_brings_only_what_it_needs(statement, spared):
    program = f"{statement}; import sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "freightfeed" in loaded
    assert not loaded & spared


def zip_in_a_gzip(content):
    """The zip is too large to stay in memory, and cannot be read without a copy."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("bill.xml", content + b" " * 2_000_000)
    return gzip.compress(packed.getvalue())


@pytest.mark.parametrize(
    ("content", "mapping", "count"),
    [
        pytest.param(parcels.csv_bill(50), parcels.ROWS_MAPPING, 1, id="rows"),
        pytest.param(parcels.x12_bill(300), "extends: x12", 1, id="slices"),
        pytest.param(zip_in_a_gzip(FILE), DEMO.read_text(), 3, id="unpacked"),
    ],
)
def test_every_temporary_file_goes_to_the_spool_folder(
    content, mapping, count, carriers, tmp_path, monkeypatch
):
    (path := carriers / "OWN.yaml").write_text(mapping)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert len(numbers(content, path, spool_dir=tmp_path, slice_after_elements=500)) == count
