"""The part `one_invoice`: `freightfeed parse` beside 0.2.0, on files of one invoice each.

Each format is timed on the project's own sample, and on the public corpus if that is present. The
files are copies of those, each with an invoice number of its own, so that none is a repeat.
"""

import re
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import freightfeed
from benchmarks import format_libraries, timing, workloads
from benchmarks.previous_release import unpack
from freightfeed.errors import Refusal
from tests.harness.corpus import CORPUS
from tests.harness.programs import CHECKOUT

_FORMATS = ("ubl", "cii", "cfdi", "cte", "fatturapa", "finvoice", "x12")
_VERSION = "0.2.0"


def one_invoice(scale, executables, rounds):
    count = int(2000 * scale) + 1
    with TemporaryDirectory() as folder:
        unpack(_VERSION, Path(folder))
        ours = [timing.parse_from_source(_VERSION, Path(folder), "--jobs", "1")]
        ours += timing.todays_parse(executables)
        print(f"| Files | Contender | µs a file | Times {_VERSION} |\n| --- | --- | --- | --- |")
        for name, mapping, makers in _sources():
            _compare(name, mapping, makers, ours, count, rounds)
            if library := format_libraries.installed_for(mapping):
                read = [make for make in makers if format_libraries.can_read(mapping, make(0))]
                name = f"{name}: the {len(read)} of {len(makers)} that {library} reads"
                command = [sys.executable, format_libraries.__file__, "{mapping}"]
                if read and "public" in name:
                    all_three = [*ours, timing.Program(library, command)]
                    _compare(name, mapping, read, all_three, count, rounds)


def _sources():
    """Each is a name, a mapping, and functions that make a file from a number."""
    for mapping in _FORMATS:
        sample = CHECKOUT / "tests" / "formats" / "samples" / f"{mapping}.xml"
        yield f"{mapping}, own sample", mapping, [_numbering(sample.read_bytes(), mapping)]
        public = [path.read_bytes() for path in sorted((CORPUS / mapping).glob("*"))]
        if makers := [_numbering(each, mapping) for each in public if _only(each, mapping)]:
            yield f"{mapping}, public", mapping, makers
    yield "raw X12, generated", "x12", [lambda number: workloads.raw_interchange(number, 1)]


def _compare(name, mapping, makers, programs, count, rounds):
    files = [makers[number % len(makers)](number) for number in range(len(makers) + 1 + count)]
    start_up, whole = files[: len(makers) + 1], files
    seconds = timing.beyond_start_up(programs, mapping, start_up, whole, rounds)
    for program, own in zip(programs, seconds, strict=True):
        print(f"| {name} | {program.name} | {own / count * 1e6:,.0f} | {seconds[0] / own:.2f} |")


def _only(content, mapping):
    """The file's invoice, or None unless it has exactly one."""
    try:
        invoices = list(freightfeed.read(content, mapping))
    except Refusal:
        return None
    return invoices[0] if len(invoices) == 1 else None


def _numbering(content, mapping):
    """A function that gives the file with a number at the end of its invoice's key."""
    key = _only(content, mapping)["document_key"]
    if key is None:  # Such an invoice is never taken for a repeat.
        return lambda number: content
    ending = re.findall(r"[A-Za-z0-9]+", key)[-1].encode()
    for found in re.finditer(ending, content, re.IGNORECASE):
        start = content[: max(found.start(), found.end() - 5)]
        numbered = partial(_with_number, start, content[found.end() :])
        if (invoice := _only(numbered(99_999), mapping)) and invoice["document_key"] != key:
            return numbered
    sys.exit(f"cannot give the {mapping} invoice {key} another number")


def _with_number(start, end, number):
    return b"%s%05d%s" % (start, number, end)
