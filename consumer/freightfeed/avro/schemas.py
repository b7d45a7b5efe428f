"""The Avro schemas that the package carries."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from freightfeed.record.schema import invoice_schema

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
        return invoice_schema()  # Its file is written from this.
    path = files("freightfeed") / "data" / "schemas" / f"{name}.avsc"
    schema: dict[str, Any] = json.loads(path.read_bytes())
    return schema
