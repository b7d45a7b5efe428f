"""The streaming pass beside other ways to do it, in CPU time on one core."""

import io
import time
from statistics import median

from fastavro import schemaless_reader

from benchmarks import contenders, workloads

CONTENDERS = {
    "two-pass recipe": contenders.recipe,
    "xmltodict + fastavro": contenders.with_xmltodict,
    "freightfeed": contenders.freightfeed,
    "parsing alone": contenders.parsing_alone,
}


def seconds(contender, workload, emit=len):
    started = time.process_time()
    for content in workload.files:
        contender(content, workload.mapping, emit)
    return time.process_time() - started


def check_agreement(workload):
    def results(contender):
        bodies = []
        seconds(contender, workload, bodies.append)
        for body in bodies:
            record = schemaless_reader(io.BytesIO(body), contenders.SCHEMA)
            lines = [(i["code"], i["description"], i["amount"]) for i in record["line_items"]]
            yield [record[f] for f in contenders.compared_fields(workload.mapping)], lines

    ours = list(results(contenders.freightfeed))
    assert len(ours) == workload.invoices
    for other in (contenders.recipe, contenders.with_xmltodict):
        assert list(results(other)) == ours, f"{other.__name__} disagrees on {workload.name}"


def compare(scale, rounds=21):
    """Each round runs every contender in turn, so that a slow spell hits all alike."""
    print("| Workload | Way | Invoices/s | Times the recipe (range) |\n| --- | --- | --- | --- |")
    count = int(3000 * scale)
    for workload in (
        workloads.uniform(count),
        workloads.varied(count),
        workloads.small_ubl(count // 10),
    ):
        check_agreement(workload)
        runs = [{n: seconds(c, workload) for n, c in CONTENDERS.items()} for _ in range(rounds)]
        for name in CONTENDERS:
            rate = workload.invoices / median(run[name] for run in runs)
            ratios = [run["two-pass recipe"] / run[name] for run in runs]
            spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"| {workload.name} | {name} | {rate:,.0f} | {spread} |", flush=True)


def linearity(scale, rounds=3):
    for unit, make, small in (
        ("invoice", workloads.uniform, 20_000),
        ("shipment", workloads.consolidated, 500),
        *((name, make, 4000) for name, make in workloads.REACHING_UP.items()),
    ):
        sizes = (int(small * scale), int(small * scale) * 10)
        pair = [make(size) for size in sizes]
        runs = [[seconds(contenders.freightfeed, one) for one in pair] for _ in range(rounds)]
        each = [median(run[i] for run in runs) / size * 1e6 for i, size in enumerate(sizes)]
        print(
            f"µs per {unit}: {each[0]:.0f} at {sizes[0]:,}, {each[1]:.0f} at {sizes[1]:,}",
            flush=True,
        )
