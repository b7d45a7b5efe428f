"""`freightfeed find`."""

from collections import Counter, defaultdict
from typing import Annotated, Any

import typer
from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.cli.connection import connect
from freightfeed.cli.options import AsJson, BootstrapServers, TopicPrefix
from freightfeed.cli.selection import read_for_carriers
from freightfeed.cli.terminal import plain, show, show_table, tell
from freightfeed.clock import iso_time
from freightfeed.delivery.explaining.quoting import command_line
from freightfeed.delivery.local import Invoice
from freightfeed.delivery.record_versions import standing_of
from freightfeed.delivery.state.entries import Delivery, Outcome
from freightfeed.json_form import as_json, as_text
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.history import known_entries
from freightfeed.kafka.invoices import by_record_id, with_key

Found = list[tuple[Message, Invoice]]


def find(
    invoice_id: Annotated[
        str, typer.Argument(metavar="INVOICE_ID", help="The whole number, with its leading zeros.")
    ],
    carrier: Annotated[str, typer.Option(metavar="ID", help="The carrier that sent it.")],
    json: AsJson = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Show every record of an invoice, which of them stand, and the files that they came from."""
    admin = connect(bootstrap_servers, topic_prefix)
    decoder = TopicDecoder(admin.clients.settings)

    def decoded(message: Message) -> tuple[Message, Invoice]:
        return message, decoder.decode("invoices", message.value() or b"")

    key = f"{carrier}:{invoice_id}".encode(errors="surrogateescape")
    found = [pair for pair in map(decoded, with_key(admin, key)) if pair[1]["carrier"] == carrier]
    if not found:
        _tell_where_else(admin, invoice_id, carrier)
        raise typer.Exit(1)
    identities = {record["source"]["delivery_id"] for _, record in found}
    deliveries = {name: e.delivery for name, e in known_entries(admin, identities).items()}
    if not all(_was_published_once(deliveries.get(identity)) for identity in identities):
        # A replay that changes an invoice_id changes the key, which may then be anywhere.
        record_ids = {record["record_id"] for _, record in found}
        found = [decoded(m) for identity, m in by_record_id(admin) if identity in record_ids]
    rows = _rows(found, deliveries)
    if json:
        return show("\n".join(map(as_json, rows)))
    return _show(rows, invoice_id)


def _was_published_once(delivery: Delivery | None) -> bool:
    return bool(delivery and delivery.outcome == Outcome.PUBLISHED and not delivery.replay_id)


def _rows(found: Found, deliveries: dict[str, Delivery]) -> list[dict[str, Any]]:
    """One for each message, oldest first."""
    found = sorted(found, key=lambda pair: (pair[1]["ingested_at"], pair[1]["record_id"]))
    versions = defaultdict(list)
    for _, record in found:
        versions[record["record_id"]].append(record)
    rows = []
    for message, record in found:
        delivery = deliveries.get(record["source"]["delivery_id"])
        rows.append(
            {
                "standing": standing_of(record, versions[record["record_id"]]),
                "partition": message.partition(),
                "offset": message.offset(),
                "record": record,
                "delivery": delivery.model_dump() if delivery else None,
            }
        )
    return rows


def _show(rows: list[dict[str, Any]], invoice_id: str) -> None:
    by_delivery = defaultdict(list)
    for row in rows:
        by_delivery[row["record"]["source"]["delivery_id"]].append(row)
    for own in by_delivery.values():
        _show_delivery(own[0]["record"]["source"], own[0]["delivery"])
        show()
        show_table(
            ("RECORD", "STANDING", "READ", "INVOICE", "TOTAL", "PURPOSE", "MAPPING", "FLAGS"),
            (_cells(row["record"], row["standing"]) for row in own),
        )
        show()
    standing = [row["record"] for row in rows if row["standing"] == "stands"]
    same = [record for record in standing if record["invoice_id"] == invoice_id]
    files = len({record["source"]["delivery_id"] for record in same})
    if len(same) == 1:
        show("One record stands.")
    else:
        show(f"{len(same)} records stand, from {files} file(s)." if same else "No record stands.")
    if repeats := sum(row["standing"] == "repeat" for row in rows):
        show(f"{repeats} more record(s) only repeat the invoice, and are not payable.")
    for record in (record for record in standing if record["invoice_id"] != invoice_id):
        now = f"the invoice {record['invoice_id']}" if record["invoice_id"] else "without a number"
        show(plain(f"{record['record_id']} was corrected, and is now {now}."))


def _show_delivery(source: dict[str, Any], delivery: dict[str, Any] | None) -> None:
    known = delivery or {}
    facts = {
        "delivery": source["delivery_id"],
        "file": source["uri"],
        "member": source["member"],
        "version": (known.get("arrival") or {}).get("version"),
        "sha256": known.get("sha256"),
        "arrived": iso_time(known["arrived_at"]) if known else "unknown: the delivery is forgotten",
    }
    for name, value in facts.items():
        if value:
            show(f"{name:<10}{plain(value)}")


def _cells(record: Invoice, standing: str) -> list[object]:
    total = record["total_amount"]
    return [
        record["record_id"],
        standing,
        iso_time(record["ingested_at"]),
        record["invoice_id"],
        None if total is None else f"{as_text(total)} {record['currency'] or ''}",
        record["purpose"],
        record["source"]["mapping_version"],
        ", ".join(f"{flag['field']}:{flag['code']}" for flag in record["flags"]),
    ]


def _tell_where_else(admin: Admin, invoice_id: str, carrier: str) -> None:
    tell(
        plain(
            f"{admin.clients.topic('invoices')} has no invoice {invoice_id!r} of the carrier "
            f"{carrier!r}. If it was published, it has passed the topic's retention."
        )
    )
    snapshot, is_known = read_for_carriers(
        admin, lambda entry: entry.is_open and entry.delivery.carrier == carrier, [carrier]
    )
    if is_known:
        counts = Counter(entry.delivery.outcome for entry in snapshot.entries.values())
        files = f"{counts[Outcome.HELD]} held and {counts[Outcome.QUARANTINED]} quarantined file(s)"
        status = command_line(["freightfeed", "status", f"--carrier={carrier}"])
        where = f", which may have it: {status}" if counts else "."
        tell(plain(f"The carrier has {files}{where}"))
