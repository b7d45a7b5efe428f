"""The files, and the parts of docs, that are generated from the code. Run it to rewrite them."""

import json
import re
from typing import Literal, get_args, get_origin

from prometheus_client import Counter, Histogram

from freightfeed.delivery.state.entries import Outcome
from freightfeed.errors import Dependency, Reason
from freightfeed.limits import MIB, Limits
from freightfeed.metrics import GAUGES, Metrics
from freightfeed.onboarding.editor_schema import mapping_schema
from freightfeed.record.flags import FlagCode
from freightfeed.record.invoice import INVOICE, SHIPMENTS
from freightfeed.record.schema import invoice_schema
from freightfeed.settings import Settings
from freightfeed.shape.changes import Kind
from tests.harness.programs import CHECKOUT

_GENERATED = re.compile(r"(?<=tests\.references`\. -->\n).*(?=<!-- End of)", re.DOTALL)
_LABEL_VALUES = {
    "outcome": Outcome,
    "reason": Reason,
    "code": FlagCode,
    "kind": Kind,
    "dependency": get_args(Dependency),
}


def _table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ((cell.replace("|", r"\|") for cell in line) for line in lines)
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _codes(words):
    return ", ".join(f"`{word}`" for word in words)


def _default(name, value):
    if value in (None, (), {}):
        return ""
    if isinstance(value, tuple):
        return _codes(value)
    if name.endswith("_bytes"):
        return f"`{value}` ({value / MIB:g} MiB)"
    return (
        f"`{str(value).lower() if isinstance(value, bool) else getattr(value, 'pattern', value)}`"
    )


def _setting(name):
    field = Settings.model_fields[name]
    variable = f"FREIGHTFEED_{name.upper()}" + ("__*" if field.default == {} else "")
    meaning = field.description
    if get_origin(field.annotation) is Literal:
        meaning += f" One of {_codes(get_args(field.annotation))}."
    return f"`{variable}`", _default(name, field.default), meaning


def settings_tables():
    header = ("Variable", "Default", "Meaning")
    sizes = [name for name in Limits.model_fields if name != "spool_dir"]
    others = [name for name in Settings.model_fields if name not in sizes]
    limits = _table("Limits", header, map(_setting, sizes))
    refused = "\nA file that exceeds a limit is refused as `limit_exceeded`.\n"
    return limits + refused + _table("Service", header, map(_setting, others))


def metrics_tables():
    rows = []
    metrics = Metrics(["DEMO"])
    metrics.subscriber_failures.labels("rates")
    for metric in (*metrics.counted.values(), *vars(metrics).values()):
        if isinstance(metric, Counter | Histogram):
            [family] = metric.collect()
            name = family.name + ("_total" if family.type == "counter" else "")
            rows.append((name, family.type, family.samples[-1].labels, family.documentation))
    rows += [(gauge.name, gauge.kind, gauge.labels, gauge.description) for gauge in GAUGES]
    series = [(f"`{name}`", kind, _codes(labels), text) for name, kind, labels, text in rows]
    values = [(f"`{label}`", _codes(words)) for label, words in _LABEL_VALUES.items()]
    header = ("Name", "Type", "Labels", "Meaning")
    return _table("Series", header, series) + _table("Label values", ("Label", "Values"), values)


def _groups(group):
    yield group
    for inner in group.groups.values():
        yield from _groups(inner)


def _part(part):
    if hasattr(part, "member"):
        return f"`{part.name}`", f"[{part.member}](#{part.member.lower()}) list", part.doc
    return f"`{part.name}`", part.kind, part.description + " Not mapped." * (not part.mapped)


def record_tables():
    tables = ""
    for group in dict.fromkeys([INVOICE, SHIPMENTS, *_groups(INVOICE)]):
        own = [part for part in group.parts if group is not INVOICE or part not in SHIPMENTS.parts]
        tables += _table(group.member, ("Field", "Kind", "Meaning"), map(_part, own))
    return tables


def pages():
    """Each file's path, and the text that it should have."""
    yield CHECKOUT / "schemas" / "invoice.avsc", json.dumps(invoice_schema(), indent=2) + "\n"
    yield (
        CHECKOUT / "schemas" / "mapping.schema.json",
        json.dumps(mapping_schema(), indent=2) + "\n",
    )
    makers = {"settings": settings_tables, "metrics": metrics_tables, "record": record_tables}
    for name, tables in ((name, make()) for name, make in makers.items()):
        path = CHECKOUT / "docs" / f"{name}.md"
        before, after = _GENERATED.split(path.read_text())
        yield path, f"{before}{tables}\n{after}"


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text)
