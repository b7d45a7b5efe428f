"""The part `commands`: `freightfeed parse --format avro` beside the recipe and other readers."""

import sys
from contextlib import ExitStack

from benchmarks import other_readers, recipe, timing, workloads

RECIPE = timing.Program("the recipe", [sys.executable, recipe.__file__, "{mapping}", "{output}"])


def commands(scale, executables, rounds):
    ours, count = timing.todays_parse(executables), int(40_000 * scale)
    timing.print_start_up([RECIPE, *ours], workloads.uniform(1))
    with ExitStack() as stack:
        others = other_readers.start_those_installed(stack)
        timing.print_heading(RECIPE)
        for workload, contenders in (
            (workloads.uniform(count), ours + others),
            (workloads.varied(count), ours + others),
            (workloads.small_ubl(count // 40), ours),
        ):
            timing.print_comparison(RECIPE, contenders, workload, rounds, recipe_values)


def recipe_values(record):
    """Only what the recipe reads from the file."""
    layout = recipe.LAYOUTS[record["carrier"]]
    fields = [name for name, _, _ in layout["fields"]] + ["currency", "account_number"]
    charge_fields = [name for name, _, _ in layout["line_fields"]]
    charges = [{name: item[name] for name in charge_fields} for item in record["line_items"]]
    return {name: record[name] for name in fields} | {"line_items": charges}
