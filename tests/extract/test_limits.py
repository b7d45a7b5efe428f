import gzip
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from freightfeed.extract.cpu_budget import using_timer_signal
from freightfeed.limits import MIB, Limits
from tests.harness.containers import signed, zipped
from tests.harness.extraction import read, refusal

MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N, account_number: ../H/A}"
NAMES = "".join(f"<n{number}/>" for number in range(50))
OVER_AND_UNDER = [
    ("max_file_bytes", f"<B>{'<I/>' * 250}</B>", 1006, 1007),
    ("max_file_bytes", gzip.compress(f"<B>{'<I/>' * 250}</B>".encode(), mtime=0), 1006, 1007),
    ("max_members", zipped({"a": "<I/>", "b": "", "c": ""}), 2, 3),
    ("max_nesting", gzip.compress(zipped({"a": signed("<I/>")}), mtime=0), 2, 3),
    ("max_record_bytes", f"<B><I><X>{'x' * 5000}</X></I><I/></B>", 4000, 6000),
    ("max_record_nodes", f"<B><I>{'<X/>' * 1000}</I><I/></B>", 900, 1100),
    ("max_message_bytes", f"<I><N>{'x' * 1000}</N></I>", 3000, 3500),
    ("max_depth", "<B><I><X><Y/></X></I></B>", 3, 4),
    ("max_depth", "<B><I/><X><Y><Z/></Y></X></B>", 3, 4),
    ("max_paths", f"<B><I>{NAMES}</I></B>", 50, 55),
    ("max_paths", f"<B><I/>{NAMES}</B>", 50, 55),
]


@pytest.mark.parametrize(
    ("name", "xml", "low", "enough"), OVER_AND_UNDER, ids=[case[0] for case in OVER_AND_UNDER]
)
def test_a_refusal_names_the_setting_that_would_let_the_file_through(name, xml, low, enough):
    refused = refusal(xml, MAPPING, **{name: low})
    assert refused.reason == "limit_exceeded"
    assert f"FREIGHTFEED_{name.upper()}={low}" in refused.detail
    assert read(xml, MAPPING, **{name: enough}).records


def test_a_path_that_searches_a_record_too_deep_to_read_gets_the_same_refusal():
    refused = refusal(f"<I>{'<X>' * 1500}{'</X>' * 1500}</I>", MAPPING + "\nskip_when: .//Y")
    assert "FREIGHTFEED_MAX_DEPTH" in refused.detail


def test_every_limit_is_tried():
    assert {case[0] for case in OVER_AND_UNDER} == set(Limits.model_fields) - {
        "max_cpu_seconds_per_mib",
        "slice_after_elements",
        "spool_dir",
    }


SLOW_MAPPING = """
record: I
required: []
fields: {invoice_id: "X[count(preceding-sibling::X[position() > .]) < 0]"}
"""


def slow_file(elements=25_000):
    """One record of 300 KB that takes minutes: each of its elements is compared with each."""
    return f"<I><N>0</N>{numbered('<X>{}</X>', elements)}</I>".encode()


def test_a_file_past_its_cpu_budget_is_refused_in_the_middle_of_a_record():
    with using_timer_signal():
        refused = refusal(slow_file(), SLOW_MAPPING, max_cpu_seconds_per_mib=0.5)
    assert "FREIGHTFEED_MAX_CPU_SECONDS_PER_MIB=0.5" in refused.detail
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)


def test_the_cpu_budget_follows_the_unpacked_size(monkeypatch):
    budgets = []
    monkeypatch.setattr(signal, "setitimer", lambda kind, seconds, *_: budgets.append(seconds))
    with using_timer_signal():
        read(repeated("<B><I/>", " ", 20, "</B>"), MAPPING)
    assert sum(budgets) == pytest.approx(205, abs=0.01)


def test_an_attachment_beyond_the_parsers_own_limit_is_read():
    assert read(f"<I><Pdf>{'A' * 11 * MIB}</Pdf><N>1</N></I>", MAPPING).only["invoice_id"] == "1"


def repeated(start, unit, mebibytes, end=""):
    """Gzip members may follow each other, so a large file is quick to make and small to keep."""
    block = gzip.compress((unit * (MIB // len(unit))).encode())
    return gzip.compress(start.encode()) + block * mebibytes + gzip.compress(end.encode())


def numbered(form, count):
    return "".join(map(form.format, range(count)))


def entity_bomb():
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    return f'<!DOCTYPE I [<!ENTITY e0 "boom">{levels}]><I><N>&e10;</N></I>'


def noted(length, charges, letter="x", records=1):
    record = f"<I><Notes> {letter * length}</Notes><Cs>{'<C/>' * charges}</Cs></I>"
    return f"<B>{record * records}</B>"


REPEATING = """
line_items: {each: Cs/C, amount: A, description: [../../Notes, ../../../H/Notes]}
shipments: {each: S, pro_number: P, references: {each: ../R, type: {value: other}, number: .}}
"""
WRAPPED = f"<W><H><A>1</A></H><I><N>1</N><X>{'x' * 970}</X></I></W>"
# The receipts' filter and SQLite's cache take up to this many MiB, whatever the size of the file.
FIXED_MIB = 8
# What makes the file, a part of its outcome, and the further MiB by which memory may grow.
LARGE_FILES = {
    "a huge record": (lambda: repeated("<B><I><X>", "x", 70), "RECORD_BYTES", 150),
    "a huge attribute": (lambda: repeated("<B><I a='", "x", 70), "RECORD_BYTES", 300),
    "a huge comment": (lambda: repeated("<!--", "x", 70), "RECORD_BYTES", 300),
    "many tiny elements": (lambda: repeated("<B><I>", "<N/>x", 20), "RECORD_NODES", 600),
    "many attributes": (lambda: "<I" + numbered(" a{}=''", 100_000) + "/>", "MAX_PATHS", 200),
    "deep nesting": (lambda: repeated("<B><I>", "<X>", 20), "limit_exceeded", 20),
    "deep nesting outside records": (lambda: repeated("<B>", "<X>", 20), "limit_exceeded", 20),
    "endless names": (lambda: "<B>" + numbered("<I><n{}/></I>", 100_000), "MAX_PATHS", 40),
    "a bare ampersand": (lambda: repeated("<B><I><N>AT&T</N></I>", WRAPPED, 70), "bare &", 200),
    "an entity bomb": (entity_bomb, "limit_exceeded", 40),
    "an endless gzip": (lambda: repeated("<B>", " ", 20_000), "FILE_BYTES", 20),
    "an endless zip": (lambda: zipped({"a.gz": repeated("<B>", " ", 20_000)}), "FILE_BYTES", 20),
    "many files": (
        lambda: zipped({f"{n}.xml": f"<I><N>{n}</N></I>" for n in range(20_000)}),
        "records=20000",
        15,
    ),
    "many documents": (lambda: numbered("<I><N>{}</N></I>", 20_000), "records=20000", 15),
    "a wrapper for each record": (lambda: repeated("<B>", WRAPPED, 60, "</B>"), "records=", 10),
    "a long header that each record repeats": (
        lambda: f"<B><H><A>{'x' * MIB}</A></H>{'<I/>' * 200}</B>",
        "records=200",
        50,
    ),
    "a note that each charge repeats": (lambda: noted(100_000, 5000), "MESSAGE_BYTES", 100),
    "a longer note": (lambda: noted(5_000_000, 5000), "MESSAGE_BYTES", 100),
    "a note of wide characters": (lambda: noted(100_000, 5000, "\U0001f69a"), "MESSAGE_BYTES", 100),
    "a note that nearly fills each record": (
        lambda: noted(100_000, 70, "x", 30),
        "records=30",
        100,
    ),
    "a note in a header": (
        lambda: f"<B><H><Notes> {'x' * 100_000}</Notes></H>{noted(0, 70, records=30)[3:]}",
        "records=30",
        100,
    ),
    "members that each shipment repeats": (
        lambda: f"<I>{'<S><P>1</P></S>' * 3000}{numbered('<R>{}</R>', 3000)}</I>",
        "MESSAGE_BYTES",
        250,
    ),
    "many empty records": (lambda: f"<B>{'<I/>' * 50_000}</B>", "records=50000", 10),
    "many small records": (
        lambda: "<B>" + numbered("<I><N>{}</N></I>", 150_000) + "</B>",
        "records=150000",
        10,
    ),
    "a large section that is no record": (
        lambda: repeated("<B><Log>", f"<E><F>{'x' * 500}</F></E>", 60, "</Log><I/></B>"),
        "records=1",
        10,
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("case", LARGE_FILES)
def test_a_large_file_ends_in_its_outcome_within_bounded_memory(tmp_path, case):
    make, expected, most = LARGE_FILES[case]
    content = make()
    file, mapping = tmp_path / "large", tmp_path / "ACME.yaml"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    mapping.write_text(MAPPING + REPEATING * ("note" in case or "member" in case))
    command = [sys.executable, Path(__file__).with_name("measured.py"), file, mapping]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    growth, outcome = done.stdout.split(maxsplit=1)
    assert expected in outcome
    assert int(growth) <= FIXED_MIB + most
