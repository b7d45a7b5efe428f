"""The part `previous_release`: `freightfeed parse` beside that of 0.1.0, on the built-in formats.

0.1.0 takes one file a call, and X12 only as XML, so each workload is one XML file. Both run on
this interpreter and its libraries. Each writes its own record, and today's is much the wider.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import timing, workloads
from tests.harness.programs import CHECKOUT
from tests.upgrade.releases import COMMITS

_VERSION = "0.1.0"


def previous_release(scale, executables, rounds):
    with TemporaryDirectory() as folder:
        unpack(_VERSION, Path(folder))
        previous = timing.parse_from_source(_VERSION, Path(folder))
        todays = timing.todays_parse(executables)
        timing.print_start_up([previous, *todays], workloads.x12_batch(1))
        timing.print_start_up([previous, *todays], workloads.ubl_batch(1))
        timing.print_heading(previous)
        for workload in (
            workloads.x12_batch(int(5000 * scale)),
            workloads.consolidated(int(10_000 * scale)),
            workloads.ubl_batch(int(15_000 * scale)),
        ):
            timing.print_comparison(previous, todays, workload, rounds, _shared)


def _shared(record):
    """All that 0.1.0 wrote, but for a category that it left null and a charge's words now give."""
    for charge in record["line_items"]:
        if charge["category"] is None:
            del charge["category"]
    return record


def unpack(version, folder):
    commit = COMMITS[version]
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"this part needs a git clone that has the commit {commit}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
