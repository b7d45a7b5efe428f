"""Which published records count. Of those with one record_id, the latest replaces the others."""

from collections.abc import Iterable

from freightfeed.delivery.local import Invoice
from freightfeed.record.flags import is_withdrawn


def latest(versions: Iterable[Invoice]) -> Invoice:
    """The version read last. Offsets cannot tell, since versions may be on different partitions."""
    return sorted(versions, key=lambda record: record["ingested_at"])[-1]


def standing_of(record: Invoice, versions: Iterable[Invoice]) -> str:
    """Whether one version of a record still stands, and otherwise what became of it."""
    last = latest(versions)
    if record is last:
        return "withdrawal" if is_withdrawn(last) else "repeat" if last["repeat_of"] else "stands"
    return "withdrawn" if is_withdrawn(last) and not is_withdrawn(record) else "replaced"
