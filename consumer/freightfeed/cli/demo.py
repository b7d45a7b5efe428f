"""`freightfeed demo`."""

import io
import sys
import tempfile
from pathlib import Path
from typing import Any

from freightfeed.cli.decisions import make_commands, results_of
from freightfeed.cli.terminal import show
from freightfeed.demo.files import MAPPING, MENDED_MAPPING, batch
from freightfeed.demo.stage import Stage
from freightfeed.json_form import as_json
from freightfeed.kafka.operator import find_deliveries
from freightfeed.logs import configure_logs
from freightfeed.metrics import Metrics

_SHOWN_FIELDS = ("invoice_id", "bill_date", "currency", "total_amount", "flags")
_SHOWN_COUNTERS = ("deliveries", "invoices", "quarantined", "shape_changes")


def demo() -> None:
    """Run the real service on an embedded broker, with generated files, and tell what happens."""
    configure_logs("error", io.StringIO())
    with tempfile.TemporaryDirectory(prefix="freightfeed-demo-") as folder:
        stage = Stage(Path(folder))
        stage.mapping_file.write_text(MAPPING)
        with stage.service() as service:
            held = _three_files(stage)
            _step("4. Accepting the held file is refused while its total cannot be read.")
            _accept(stage, held)
        _step("5. The counters for Prometheus:")
        _show_counters(service.metrics)
        _step("6. We mend the mapping to `total_amount: [price, cost]`, restart, and accept.")
        stage.mapping_file.write_text(MENDED_MAPPING)
        with stage.service():
            _accept(stage, held)
        _show_invoice(stage, held)


def _three_files(stage: Stage) -> str:
    """Returns the held delivery's id."""
    _step("1. A clean file arrives.")
    _show_invoice(stage, _deliver(stage, "monday.xml", batch(2, 200)))
    _step("2. The carrier renames <price> to <cost>.")
    held = _deliver(stage, "tuesday.xml", batch(3, 200, total="cost"))
    for change in stage.read("shape-changes")[-1]["changes"]:
        if change["kind"] == "renamed":
            show(f"   {change['path']}: {change['detail']}")
            show(f"   Mend {', '.join(change['mapping_lines'])}")
    _step("3. A transfer breaks off halfway.")
    whole = batch(4, 200)
    _deliver(stage, "wednesday.xml", whole[: len(whole) // 2])
    return held


def _step(text: str) -> None:
    show(text)
    sys.stdout.flush()


def _deliver(stage: Stage, name: str, content: bytes) -> str:
    delivery = stage.deliver(name, content)
    identity: str = delivery["delivery_id"]
    reason = f" ({delivery['reason']})" if delivery["reason"] else ""
    count = len(_invoices(stage, identity))
    show(f"   {name}: {delivery['outcome']}{reason}; {count} invoices on freight.invoices")
    return identity


def _invoices(stage: Stage, delivery_id: str) -> list[dict[str, Any]]:
    return [i for i in stage.read("invoices") if i["source"]["delivery_id"] == delivery_id]


def _show_invoice(stage: Stage, delivery_id: str) -> None:
    first = min(_invoices(stage, delivery_id), key=lambda i: i["source"]["record_index"])
    show(f"   {as_json({name: first[name] for name in _SHOWN_FIELDS})}")


def _accept(stage: Stage, delivery_id: str) -> None:
    chosen, snapshot = find_deliveries(stage.admin, [delivery_id])
    commands = make_commands(stage.admin, chosen, snapshot, "accept", "demo")
    for result in results_of(stage.admin, commands, snapshot, 60):
        show(f"   {result.message}")


def _show_counters(metrics: Metrics) -> None:
    names = [f"freightfeed_{name}_total" for name in _SHOWN_COUNTERS]
    for family in metrics.registry.collect():
        for sample in family.samples:
            if sample.name in names and sample.value:
                labels = ",".join(f'{name}="{value}"' for name, value in sample.labels.items())
                show(f"   {sample.name}{{{labels}}} {sample.value:g}")
