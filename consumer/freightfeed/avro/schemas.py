"""The Avro schemas that the package carries."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from freightfeed.record.schema import invoice_schema

_FOLDER = files("freightfeed") / "data" / "schemas"
SCHEMA_OF_TOPIC = {
    "invoices": "invoice",
    "shape-changes": "shape_change",
    "deliveries": "delivery",
    "quarantine": "dead_letter",
}


@cache
def load_schema(name: str) -> dict[str, Any]:
    """The schema as written in schemas/NAME.avsc. Callers must not change it."""
    if name == "invoice":
        return invoice_schema()  # schemas/invoice.avsc is generated from this.
    schema: dict[str, Any] = json.loads((_FOLDER / f"{name}.avsc").read_bytes())
    return schema


def released_schemas() -> list[dict[str, Any]]:
    """Every schema of every release, since topics still hold messages of earlier releases."""
    return [
        json.loads(file.read_bytes())
        for release in (_FOLDER / "released").iterdir()
        if release.is_dir()
        for file in release.iterdir()
        if file.name.endswith(".avsc")
    ]
