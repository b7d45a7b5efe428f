"""Extracting a file outside the service, as `parse` and fixtures do."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from io import BytesIO
from typing import IO, Any

from fastavro import parse_schema, schemaless_reader

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.identity import delivery_id
from freightfeed.extract.profile import Profile
from freightfeed.extract.reader import Progress, read_file
from freightfeed.extract.spool import Spool, encode_block
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from freightfeed.record.values import Values

Invoice = dict[str, Any]


@contextmanager
def extract(
    stored: IO[bytes],
    uri: str,
    mapping: Mapping,
    limits: Limits,
    progress: Progress = lambda share: None,
) -> Iterator[tuple[Profile, Iterator[Invoice]]]:
    """The profile, and the invoices as a subscriber would decode them. Raises Refusal first."""
    digest = hashlib.sha256()
    while block := stored.read(MIB):
        digest.update(block)
        if stored.tell() > limits.max_file_bytes:
            break
    identity = delivery_id(mapping.name, uri, digest.hexdigest())
    provenance = Provenance(
        delivery_id=identity,
        uri=uri,
        mapping_version=mapping.version,
        ingested_at=datetime.now(UTC),
        carrier=mapping.name,
        audit_trace_id=identity,
    )
    encoder = InvoiceEncoder(provenance, b"")

    def keep(invoices: list[Values]) -> None:
        spool.add(encode_block(invoices, encoder, limits))

    with closing(Spool(None)) as spool:
        yield read_file(stored, mapping, limits, keep, progress), _decoded(spool)


def _decoded(spool: Spool) -> Iterator[Invoice]:
    schema = parse_schema(load_schema("invoice"))
    for block in spool.blocks():
        for _, value, _ in block:
            invoice: Any = schemaless_reader(BytesIO(value), schema, None)
            yield invoice
