"""Extracting a file outside the service, as `parse`, fixtures and a dry run do."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from io import BytesIO
from typing import IO, Any

from fastavro import parse_schema, schemaless_reader

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.files.publication import Publication
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.extract.profile.counts import Profiles
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.inputs.unpacked import BLOCK_BYTES
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import InvoiceEncoder, Provenance

Invoice = dict[str, Any]


@contextmanager
def extract(
    stored: IO[bytes], uri: str, mapping: Mapping, limits: Limits
) -> Iterator[tuple[Profiles, Iterator[Invoice]]]:
    """The file's profiles, and its invoices as a subscriber would decode them.

    The whole file is read first, so a bad file raises Refusal before any invoice is given out.
    """
    provenance = local_provenance(stored, uri, mapping, limits)
    with closing(Spool(limits.spool_dir)) as spool:
        profiles, publication = read_alone(stored, provenance, mapping, limits, spool)
        members = profiles.skipped_members.together_with(publication.repeated_members)
        yield replace(profiles, skipped_members=members), invoices_in(publication)


def read_alone(
    stored: IO[bytes],
    provenance: Provenance,
    mapping: Mapping,
    limits: Limits,
    spool: Spool,
    statistics: bool = True,
) -> tuple[Profiles, Publication]:
    """Read a file into the spool, and mark the invoices that it has twice. Raises Refusal."""
    sink = spool.sink(InvoiceEncoder(provenance, b""), limits)
    profiles = read_file(stored, mapping, limits, sink, statistics=statistics)
    with closing(ReceiptIndex(limits.spool_dir)) as no_receipts:
        now = provenance.ingested_at
        return profiles, Publication(spool, provenance, profiles.elements, no_receipts, now)


def invoices_in(publication: Publication) -> Iterator[Invoice]:
    return (decoded(value) for block in publication.blocks(b"") for _, value, _ in block)


def local_provenance(
    stored: IO[bytes], uri: str, mapping: Mapping, limits: Limits, sequence: int = 1
) -> Provenance:
    """The provenance that gives the file's records the same ids as the service would.

    `sequence` is the file's position among the files that are read together. No event announces the
    file, so `arrived_at` is the time of reading.
    """
    digest = hashlib.sha256()
    while block := stored.read(BLOCK_BYTES):
        digest.update(block)
        if stored.tell() > limits.max_file_bytes:
            break
    identity, now = delivery_id(mapping.name, uri, digest.hexdigest()), datetime.now(UTC)
    return Provenance(
        delivery_id=identity,
        uri=uri,
        mapping_version=mapping.version,
        ingested_at=now,
        arrived_at=now,
        carrier=mapping.name,
        audit_trace_id=identity,
        sequence=sequence,
    )


def decoded(record: bytes) -> Invoice:
    invoice: Any = schemaless_reader(BytesIO(record), _schema(), None)
    return invoice  # type: ignore[no-any-return]


@cache
def _schema() -> Any:
    return parse_schema(load_schema("invoice"))
