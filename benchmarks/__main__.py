"""`make bench`. Name parts to run only those: `make bench ARGS="commands latency"`."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    commands,
    console,
    dry_run,
    linearity,
    one_invoice,
    operations,
    outputs,
    parcels,
    payables,
    previous_release,
    receipts,
    service,
    sftp,
)
from freightfeed.extract.reader import collect_rarely
from tests.harness.broker import Cluster

PARSE_PARTS = {
    part.__name__: part
    for part in (
        commands.commands,
        previous_release.previous_release,
        one_invoice.one_invoice,
        outputs.outputs,
    )
}
BROKER_PARTS = {
    part.__name__: part
    for part in (
        service.large_file,
        service.small_files,
        service.latency,
        service.bystanders,
        service.pool,
        service.carriers,
        service.open_files,
        service.memory,
        service.containers,
        parcels.parcels,
        receipts.receipts,
        receipts.restore,
        console.console,
        dry_run.dry_run,
        operations.operations,
    )
}
OTHER_PARTS = {part.__name__: part for part in (linearity.linearity, payables.payables, sftp.sftp)}
PARTS = [*PARSE_PARTS, *OTHER_PARTS, *BROKER_PARTS]


def executable(name):
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is no executable")
    return str(Path(found).absolute())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    timing = parser.add_argument_group(", ".join(PARSE_PARTS))
    timing.add_argument("--rounds", type=int, default=3, help="how often each contender runs")
    timing.add_argument(
        "--also",
        action="append",
        default=[],
        type=executable,
        metavar="EXECUTABLE",
        help="a further freightfeed to run in the same rounds, such as a compiled one; repeatable",
    )
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    collect_rarely()  # As the service does, for the parts that run the pass in this process.
    for name in filter(PARSE_PARTS.get, parts):
        PARSE_PARTS[name](arguments.scale, arguments.also, arguments.rounds)
    for name in filter(OTHER_PARTS.get, parts):
        OTHER_PARTS[name](arguments.scale)
    if with_broker := list(filter(BROKER_PARTS.get, parts)):
        with TemporaryDirectory() as folder, Cluster(folder, heap="1g") as cluster:
            for name in with_broker:
                BROKER_PARTS[name](cluster, arguments.scale)


main()
