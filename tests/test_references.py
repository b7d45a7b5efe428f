"""The references, the runbook, the alerts and the dashboard say what the code does."""

import re
import shlex

import pytest
import typer.main

from freightfeed.cli.main import app
from freightfeed.clock import Clock
from freightfeed.errors import Reason
from freightfeed.metrics import Metrics
from freightfeed.watch.monitor import Monitor
from tests.harness.programs import CHECKOUT
from tests.references import pages

RUNBOOK = CHECKOUT / "docs/runbook.md"


def test_the_references_are_up_to_date():
    for path, text in pages():
        assert path.read_text() == text, "run `python -m tests.references`"


@pytest.mark.parametrize(
    "path",
    [
        "docs/metrics.md",
        "helm/freightfeed/templates/_rules.tpl",
        "helm/freightfeed/dashboards/freightfeed.json",
    ],
)
def test_only_metrics_that_exist_are_named(path):
    families = [*Metrics(["DEMO"]).registry.collect(), *Monitor(1, Clock()).registry.collect()]
    known = {named.name for family in families for named in (family, *family.samples)}
    known |= {f"{family.name}_total" for family in families if family.type == "counter"}
    assert set(re.findall(r"\bfreightfeed_\w+", (CHECKOUT / path).read_text())) <= known


def test_the_reference_leaves_out_no_metric():
    reference = (CHECKOUT / "docs/metrics.md").read_text()
    for family in Metrics(["DEMO"]).registry.collect():
        assert family.name.startswith("process_") or f"| `{family.name}" in reference


def test_the_runbook_covers_every_reason_for_a_quarantine():
    assert [reason for reason in Reason if f"`{reason}`" not in RUNBOOK.read_text()] == []


def test_the_runbooks_commands_and_options_exist():
    commands = typer.main.get_command(app).commands
    lines = re.findall(r"(?:^|`)freightfeed ([^`|\n]+)", RUNBOOK.read_text(), re.MULTILINE)
    assert lines
    for name, *words in map(shlex.split, lines):
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, name
