"""The part `linearity`: CPU time for each item, in a file and in one ten times as large."""

import time
from statistics import median

from benchmarks import streaming_pass, workloads


def seconds(contender, workload, emit=len):
    started = time.process_time()
    for content in workload.files:
        contender(content, workload.mapping, emit)
    return time.process_time() - started


def linearity(scale, rounds=3):
    for unit, make, small in (
        ("invoice", workloads.uniform, 20_000),
        ("shipment", workloads.consolidated, 500),
        *((name, make, 4000) for name, make in workloads.REACHING_UP.items()),
    ):
        sizes = (int(small * scale), int(small * scale) * 10)
        pair = [make(size) for size in sizes]
        runs = [[seconds(streaming_pass.read, one) for one in pair] for _ in range(rounds)]
        each = [median(run[i] for run in runs) / size * 1e6 for i, size in enumerate(sizes)]
        print(
            f"µs per {unit}: {each[0]:.0f} at {sizes[0]:,}, {each[1]:.0f} at {sizes[1]:,}",
            flush=True,
        )
