"""A cancellation only has to say which bill it cancels. It needs no amounts and no shipment."""

from typing import Any, Final

from freightfeed.record.flags import FlagCode

CANCELLATION: Final = "cancellation"
RECORD_TYPE: Final = "CANCELLATION"
"""Cancellations are profiled as a type of their own, so they are never compared with bills."""
NEEDED: Final = frozenset(
    ("invoice_id", "document_key", "bill_date", "document_type", "purpose", "references")
)


def without_needless(flags: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A cancellation's flags, without those that say it lacks something that it does not need."""
    return [
        flag
        for flag in flags
        if flag["code"] != FlagCode.MISSING or flag["field"].partition("[")[0] in NEEDED
    ]
