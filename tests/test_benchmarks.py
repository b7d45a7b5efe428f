"""The benchmark reports a contender only if it reads what the baseline reads."""

from dataclasses import replace

import pytest

from benchmarks import commands, timing, workloads


def compare(contender, capsys):
    workload = workloads.varied(3)
    timing.print_comparison(commands.RECIPE, [contender], workload, 1, commands.recipe_values)
    return capsys.readouterr().out


def test_parse_reads_what_the_recipe_reads(capsys):
    [ours] = timing.todays_parse([])
    assert "| varied batch | freightfeed | " in compare(ours, capsys)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda records: records.pop(), "invoice 2: None"),
        (lambda records: records.append({}), "invoice 3: {}"),
        (lambda records: records[1].pop("total_amount"), "invoice 1, total_amount: None"),
        (lambda records: records[0]["line_items"].pop(0), r"invoice 0, line_items\[0\], code"),
    ],
)
def test_a_contender_that_reads_otherwise_stops_the_benchmark(change, complaint, capsys):
    class Wrong(timing.Program):
        def records(self, *job):
            change(records := list(super().records(*job)))
            return records

    with pytest.raises(SystemExit, match=complaint):
        compare(Wrong("wrong", commands.RECIPE.command), capsys)


def test_a_contender_that_fails_stops_the_benchmark(capsys):
    with pytest.raises(SystemExit, match="failed"):
        compare(replace(commands.RECIPE, command=["false"]), capsys)
