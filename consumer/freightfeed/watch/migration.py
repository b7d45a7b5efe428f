"""Converting the `watched/` values of release 0.2.0 into today's entries.

Invoices that were published before the upgrade may have no receipts. So the service is trusted to
recognise their files only for as long as it remembers the deliveries.
"""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from freightfeed.watch.entries import FILE_FORM, Value, WatchedFile, WatchedRoot

OLD_KEYS = tuple(f"watched/{kind}/" for kind in ("file", "gone", "scanned", "forgotten", "members"))
_FILE, _GONE, _SCANNED = OLD_KEYS[:3]
_SENT = ("announced", "delivered")


def migrated(stored: dict[str, bytes], now: datetime, remember: timedelta) -> Iterator[Value]:
    files = (json.loads(value) for key, value in stored.items() if key.startswith(_FILE))
    sent = {(f["carrier"], f["sha256"]) for f in files if f["standing"] in _SENT}
    for key, value in stored.items():
        old = json.loads(value)
        if key.startswith(_SCANNED):
            yield WatchedRoot(uri=old["root"], since=datetime.fromisoformat(old["at"]))
        elif key.startswith(_GONE):  # Only its hash was kept.
            unknown = {"uri": "", "stamp": "", "seen_at": now, "gone_at": now}
            yield _file(old | unknown, "too_old")
        elif key.startswith(_FILE):
            standing, content = old["standing"], (old["carrier"], old.get("sha256"))
            # Release 0.2.0 held this file back because it was a copy of another file, or overlapped
            # one.
            if standing == "waiting" and all(content):
                standing = "delivered" if content in sent else "overlaps"
            if standing in _SENT:
                sent_at = datetime.fromisoformat(old.get("announced_at", old["since"]))
                old["known_until"] = sent_at + remember
            yield _file(old, "too_old" if standing == "overlaps" else standing)


def _file(old: dict[str, Any], status: str) -> WatchedFile:
    return FILE_FORM.validate_python(old | {"content": old.get("sha256", ""), "status": status})
