"""`freightfeed demo`."""

import io
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from freightfeed.cli.running.console import DEFAULT_HOST, DEFAULT_PORT, until_stopped, wait_for_ever
from freightfeed.cli.terminal import show
from freightfeed.clock import Clock
from freightfeed.console.server import address_of, listen, serving
from freightfeed.delivery.explaining.quoting import command_line
from freightfeed.demo import history
from freightfeed.demo.files import FIXED_MAPPING, MAPPING, batch
from freightfeed.demo.sandbox import Sandbox
from freightfeed.json_form import as_json
from freightfeed.logs import configure_logs
from freightfeed.metrics import Metrics

_WIDTH = 96
# These hold the time or the temporary folder, so they differ from run to run.
_PER_RUN_FIELDS = ("record_id", "source", "ingested_at", "arrived_at", "audit_trace_id")
_PAGE_FIELDS = ("page_index", "page_count")  # They say nothing of an invoice on one page.
_SHOWN_COUNTERS = ("freightfeed_deliveries_total", "freightfeed_invoices_total")


def demo(
    console: Annotated[
        bool,
        typer.Option("--console", help="Make four weeks of history, and serve it until Ctrl-C."),
    ] = False,
    port: Annotated[
        int,
        typer.Option(
            "--port", min=0, max=65535, metavar="PORT", help="The console's. 0 picks a free one."
        ),
    ] = DEFAULT_PORT,
) -> None:
    """Run the real service on an embedded broker, with generated files, and show what happens."""
    configure_logs("error", io.StringIO())
    if console:
        _serve_history(port, Clock())
    else:
        _run_steps(Clock())


@contextmanager
def _new_sandbox(clock: Clock) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="freightfeed-demo-") as folder:
        yield Sandbox(Path(folder), clock)


def _serve_history(port: int, clock: Clock) -> None:
    with until_stopped(), listen(DEFAULT_HOST, port) as listener, _new_sandbox(clock) as sandbox:
        settings = sandbox.settings
        history.add_mappings(sandbox)
        with sandbox.service():
            _show_at_once(
                f"Sending {history.DAYS} days of invented carriers' files through the service."
            )
            history.send(sandbox, clock.now())
            with serving(listener, sandbox.admin, settings.registry, clock):
                variables = {
                    "BOOTSTRAP_SERVERS": settings.bootstrap_servers,
                    "TOPIC_PREFIX": settings.topic_prefix,
                    "REGISTRY": settings.registry,
                    "SOURCES": sandbox.inbox,
                }
                show("\nTo try the console's commands, run this in another terminal:")
                for name, value in variables.items():
                    show(f"  {command_line(['export', f'FREIGHTFEED_{name}={value}'])}")
                show(f"The mappings are in {sandbox.carriers}. Ctrl-C stops and removes it all.")
                show(f"\nThe console is at {address_of(listener)}")
                wait_for_ever()


def _run_steps(clock: Clock) -> None:
    with _new_sandbox(clock) as sandbox:
        sandbox.write_mapping("DEMO", MAPPING)
        with sandbox.service() as service:
            _show_at_once("1. A clean file arrives.")
            clean = _deliver(sandbox, "monday.xml", batch(2, 200))
            show("   The first, without its empty fields and provenance:")
            _show_invoice(_invoices(sandbox, clean)[0])

            _show_at_once("2. The carrier renames <price> to <cost>.")
            held = _deliver(sandbox, "tuesday.xml", batch(3, 200, total_element="cost"))
            _show_rename(sandbox)

            _show_at_once("3. We fix that line to `[price, cost]` and accept the file. No restart.")
            sandbox.write_mapping("DEMO", FIXED_MAPPING)
            for result in sandbox.decide("accept", held, "demo", clock.now()):
                show(f"   {result.message}")

            _show_at_once("4. A transfer breaks off halfway.")
            whole = batch(4, 200)
            _deliver(sandbox, "wednesday.xml", whole[: len(whole) // 2])
        show("5. Prometheus has counted it all.")
        _show_counters(service.metrics)


def _show_at_once(text: str) -> None:
    show(text)
    sys.stdout.flush()


def _deliver(sandbox: Sandbox, name: str, content: bytes) -> str:
    """Send a file and show its outcome. Returns the delivery's id."""
    sandbox.add_file("DEMO", name, content)
    delivery = sandbox.outcomes()[name]
    delivery_id: str = delivery["delivery_id"]
    reason = f" ({delivery['reason']})" if delivery["reason"] else ""
    count = len(_invoices(sandbox, delivery_id))
    show(f"   {name}: {delivery['outcome']}{reason}; {count} invoices on freight.invoices")
    return delivery_id


def _invoices(sandbox: Sandbox, delivery_id: str) -> list[dict[str, Any]]:
    """The delivery's invoices on the topic, in the file's order."""
    own = (i for i in sandbox.read("invoices") if i["source"]["delivery_id"] == delivery_id)
    return sorted(own, key=lambda invoice: invoice["source"]["record_index"])


def _show_invoice(invoice: dict[str, Any]) -> None:
    """As JSON, with several fields on a line and each charge on its own."""
    fields = {
        name: value for name, value in invoice.items() if name not in _PER_RUN_FIELDS + _PAGE_FIELDS
    }
    charges, flags = fields.pop("line_items"), fields.pop("flags")
    lines = ["   {"]
    for name, value in _filled(fields).items():
        text = f'"{name}": {as_json(value)}, '
        if len(lines[-1] + text) > _WIDTH:
            lines.append("    ")
        lines[-1] += text
    show("\n".join(line.rstrip() for line in lines))
    start = '    "line_items": ['
    listed = f",\n{' ' * len(start)}".join(as_json(_filled(charge)) for charge in charges)
    show(f'{start}{listed}], "flags": {as_json(flags)}}}')


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _show_rename(sandbox: Sandbox) -> None:
    for change in sandbox.read("shape-changes")[-1]["changes"]:
        if change["kind"] == "renamed":
            show(f"   {change['path']}: {change['detail']}")
            show(f"   Fix {', '.join(change['mapping_lines'])}")


def _show_counters(metrics: Metrics) -> None:
    for family in metrics.registry.collect():
        for sample in family.samples:
            if sample.name in _SHOWN_COUNTERS and sample.value:
                labels = ",".join(f'{name}="{value}"' for name, value in sample.labels.items())
                show(f"   {sample.name}{{{labels}}} {sample.value:g}")
