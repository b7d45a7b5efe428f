"""The streaming pass in this process, without a command or the service around it."""

import io
from contextlib import closing
from datetime import UTC, datetime
from functools import cache

from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from tests.harness.programs import CHECKOUT

_NOW = datetime.now(UTC)
_ID = "0" * 24
_LIMITS = Limits()


@cache
def _mapping(name):
    return Registry(CHECKOUT / "tests/cases/registry").find(name)


def read(content, name, emit):
    """As the worker does it: map, flag, profile, encode and spool."""
    provenance = Provenance(
        delivery_id=_ID,
        uri="file:///inbox/batch.xml",
        mapping_version="0" * 12,
        ingested_at=_NOW,
        carrier=name,
        audit_trace_id=_ID,
    )
    encoder = InvoiceEncoder(provenance, b"")

    with closing(Spool(None)) as spool:
        read_file(io.BytesIO(content), _mapping(name), _LIMITS, spool.sink(encoder, _LIMITS))
        for block in spool.blocks():
            for _, value, _ in block:
                emit(value)
