"""Noticing a mistyped `--carrier`, which would pass for a carrier with no trouble."""

from collections.abc import Callable

from freightfeed.cli.terminal import plain, tell
from freightfeed.delivery.entries import Entry
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.operator import Snapshot, read_state


def read_for_carriers(
    admin: Admin, wanted: Callable[[Entry], bool], carriers: list[str]
) -> tuple[Snapshot, bool]:
    """The state, and whether all these carriers have delivered. Tells of each that has not."""
    seen: set[str | None] = set()

    def note(entry: Entry) -> bool:
        seen.add(entry.delivery.carrier)
        return wanted(entry)

    snapshot = read_state(admin, note)
    known = snapshot.carriers()
    seen.update(waiting.carrier for waiting in snapshot.waiting)
    unknown = [carrier for carrier in carriers if carrier not in seen and carrier not in known]
    others = f" These have delivered: {', '.join(known)}." if known else ""
    for carrier in unknown:
        tell(plain(f"No delivery from the carrier {carrier!r} is known.{others}"))
    return snapshot, not unknown
