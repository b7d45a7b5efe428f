"""The part `outputs`: what each output format of `freightfeed parse` costs beside Avro."""

from benchmarks import timing, workloads
from tests.harness.programs import CHECKOUT

_OUTPUTS = {
    "Avro": ("--format", "avro"),
    "JSON lines": ("--format", "jsonl"),
    "CSV": ("--format", "csv"),
    "CSV of charges": ("--format", "csv", "--table", "charges"),
    "Parquet": ("--format", "parquet"),
}


def outputs(scale, executables, rounds):
    programs = [
        timing.parse_from_source(name, CHECKOUT, "--jobs", "1", output=options)
        for name, options in _OUTPUTS.items()
    ]
    print("| Workload | Output | µs an invoice | Times Avro |\n| --- | --- | --- | --- |")
    for make, count in (
        (workloads.uniform, 20_000),
        (workloads.ubl_batch, 4000),
        (workloads.small_ubl, 1500),
    ):
        start_up, whole = make(2), make(3 + int(count * scale))
        seconds = timing.beyond_start_up(
            programs, whole.mapping, start_up.files, whole.files, rounds
        )
        for program, own in zip(programs, seconds, strict=True):
            each = own / (whole.invoices - start_up.invoices) * 1e6
            print(f"| {whole.name} | {program.name} | {each:,.0f} | {own / seconds[0]:.2f} |")
