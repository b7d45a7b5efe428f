"""Timing whole programs side by side, after checking that they read the same values.

A contender has a `name`, and two methods that take a mapping's name, the input files and a scratch
folder: `seconds` runs it once, and `records` gives what that run read.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from statistics import median
from subprocess import STDOUT
from tempfile import TemporaryDirectory

import fastavro

from benchmarks.workloads import Workload
from tests.harness.programs import CHECKOUT

_REGISTRY = CHECKOUT / "tests" / "cases" / "registry"
_AVRO = ("--format", "avro")
# These differ from one run to the next.
_PROVENANCE = ("record_id", "source", "ingested_at", "arrived_at", "audit_trace_id")


@dataclass(frozen=True)
class Program:
    """A process that writes an Avro container. Its CPU time includes its start and its children."""

    name: str
    command: list[str]
    """`{mapping}` and `{output}` are filled in, and the files are appended."""
    environment: dict[str, str] = field(default_factory=dict)

    def seconds(self, mapping, files, folder):
        values = {"{mapping}": mapping, "{output}": folder / "output.avro"}
        command = [*(values.get(word, word) for word in self.command), *files]
        # An inherited PYTHONPATH would run this checkout in place of an installed freightfeed.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "FREIGHTFEED_"))
        }
        env, pipe = inherited | self.environment, subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, env=env, stdout=pipe, stderr=STDOUT) as process:
            said = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{self.name} failed:\n{said}")
        return usage.ru_utime + usage.ru_stime

    def records(self, mapping, files, folder):
        with (folder / "output.avro").open("rb") as file:
            for record in fastavro.reader(file):
                yield {name: value for name, value in record.items() if name not in _PROVENANCE}


def parse_from_source(name, checkout, *options, output=_AVRO):
    command = [sys.executable, "-m", "freightfeed", *_parse(*options, output=output)]
    return Program(name, command, {"PYTHONPATH": str(checkout / "consumer")})


def todays_parse(executables):
    """This checkout's `freightfeed parse`, and that of each further executable."""
    one_job = ("--jobs", "1")
    return [
        parse_from_source("freightfeed", CHECKOUT, *one_job),
        *(Program(path, [path, *_parse(*one_job)]) for path in executables),
    ]


def _parse(*options, output=_AVRO):
    options += ("--registry", str(_REGISTRY), "--mapping", "{mapping}")
    return ["parse", *options, *output, "--output", "{output}"]


def print_start_up(programs, workload, rounds=5):
    """Run this first: it also compiles each program's bytecode, which a later run should not do."""
    with TemporaryDirectory() as name:
        job = (workload.mapping, workload.write(Path(name)), Path(name))
        runs = [[program.seconds(*job) for program in programs] for _ in range(1 + rounds)]
    each = (
        f"{program.name} {median(run[place] for run in runs[1:]):.2f} s"
        for place, program in enumerate(programs)
    )
    print(f"One {workload.mapping} invoice, which is nearly all start-up: {', '.join(each)}")


def beyond_start_up(programs, mapping, start_up, whole, rounds):
    """Each program's median CPU time for the files `whole`, less that for the few in `start_up`."""
    with TemporaryDirectory() as name, _on_one_cpu():
        folders = [Path(name, "start_up"), Path(name, "whole")]
        for folder, files in zip(folders, (start_up, whole), strict=True):
            folder.mkdir()
            Workload("", mapping, files, len(files)).write(folder)
        runs = [[_side_by_side(programs, mapping, own) for own in folders] for _ in range(rounds)]
    return [
        median(of_whole[place] - of_start_up[place] for of_start_up, of_whole in runs)
        for place in range(len(programs))
    ]


def _side_by_side(programs, mapping, inputs):
    """The programs run at the same time on one CPU, so a slow spell hits them all alike."""

    def seconds(program):
        with TemporaryDirectory() as scratch:
            return program.seconds(mapping, [inputs], Path(scratch))

    with ThreadPoolExecutor(len(programs)) as threads:
        return list(threads.map(seconds, programs))


@contextmanager
def _on_one_cpu():
    """On a shared machine, two CPUs can differ in speed by half at the same moment."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def print_heading(baseline):
    print(f"| Workload | Contender | Seconds | Invoices/s | Times {baseline.name} (range) |")
    print("| --- | --- | --- | --- | --- |")


def print_comparison(baseline, others, workload, rounds, shared):
    """Each round runs every contender in turn, so that a slow spell hits all alike.

    The first round also checks that the others read what the baseline reads. `shared` reduces one
    of the baseline's records to the values that are compared.
    """
    contenders = [baseline, *others]
    with TemporaryDirectory() as name:
        job = (workload.mapping, workload.write(Path(name)), Path(name))
        first = [baseline.seconds(*job)]
        expected = [shared(record) for record in baseline.records(*job)]
        assert len(expected) == workload.invoices, f"{baseline.name} read {len(expected)} invoices"
        for other in others:
            first.append(other.seconds(*job))
            _check_agreement(other, expected, other.records(*job))
        del expected
        runs = [first, *([c.seconds(*job) for c in contenders] for _ in range(rounds - 1))]
    for place, contender in enumerate(contenders):
        seconds, ratios = median(run[place] for run in runs), [run[0] / run[place] for run in runs]
        rate = f"{workload.invoices / seconds:,.0f}" if workload.invoices > 1 else ""
        spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {workload.name} | {contender.name} | {seconds:.2f} | {rate} | {spread} |")


def _check_agreement(contender, expected, records):
    for index, (wanted, record) in enumerate(zip_longest(expected, records)):
        for where, want, got in differences(wanted, record, f"invoice {index}"):
            sys.exit(f"{contender.name} disagrees on {where}: {got!r}, not {want!r}")


def differences(wanted, found, where):
    """Where `found` has another value than `wanted`. It may have further fields."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for name, value in wanted.items():
            yield from differences(value, found.get(name), f"{where}, {name}")
    elif isinstance(wanted, list) and isinstance(found, list):
        for index, pair in enumerate(zip_longest(wanted, found)):
            yield from differences(*pair, f"{where}[{index}]")
    elif wanted != found:
        yield where, wanted, found
