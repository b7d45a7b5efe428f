from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.harness.schema_registry import StandInRegistry


@pytest.fixture
def registry():
    with StandInRegistry() as running:
        yield running


@pytest.fixture
def invoice():
    return {
        "invoice_id": "0042-Ü",
        "bill_date": date(2026, 3, 4),
        "ship_date": date(1969, 12, 31),
        "total_amount": Decimal("999999999999.999999"),
        "tax_amount": Decimal("-0.000001"),
        "line_items": [{"amount": Decimal("-128")}, {"amount": None}, {"amount": Decimal("0.1")}],
        "record_id": "r1",
        "ingested_at": datetime(2026, 3, 4, 6, 0, 0, 123456, tzinfo=UTC),
        "carrier": "DEMO",
        "audit_trace_id": "7f3c",
        "source": {"delivery_id": "d", "uri": "u", "mapping_version": "m", "record_index": 0},
    }
