"""Whether to announce a file that has been hashed. Nothing here reads storage, Kafka or a clock.

The questions come in this order, and the first yes decides:

1. Are its bytes published or held? Then it is announced only to get a `duplicate`.
2. Has this very file been announced or discarded before?
3. Is all that it holds published, in other files?
4. May it have been published and forgotten, or is a part of it published? Then it needs a person.
5. Is the service still busy with a copy of it? Then it waits for that outcome.

Any other file is announced.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

from freightfeed.watch.entries import Standing, WatchedFile
from freightfeed.watch.history import History
from freightfeed.watch.overlaps import Overlap, overlap_of

_SENT = (Standing.ANNOUNCED, Standing.REFUSED)


@dataclass(frozen=True, slots=True)
class FileVerdict:
    file: WatchedFile
    """What to remember."""
    announce: bool = False


def for_unchanged(file: WatchedFile, history: History) -> FileVerdict:
    """For a file that an earlier scan hashed, and that lies there as it was."""
    if file.standing == Standing.WAITING:
        return for_hashed(file, history)
    if history.was_taken(file):
        return _remember(file, Standing.DELIVERED)
    return _remember(file, Standing.REFUSED if history.was_refused(file) else file.standing)


def for_hashed(file: WatchedFile, history: History, etag: str | None = None) -> FileVerdict:
    # `before` is what was remembered of these bytes under this name, as for a touched file.
    before = history.memory.files.get(file.key)
    file = replace(file, announced_at=before.announced_at) if before else file
    if before and before.standing == Standing.WAITING:
        before = None
    copies = history.memory.with_content(file.sha256)
    own_copies = [copy for copy in copies if file.is_same_delivery(copy.carrier, copy.uri)]

    if history.was_taken(file) or any(c.standing == Standing.DELIVERED for c in own_copies):
        since = min(copy.since for copy in (file, *own_copies))
        is_news = _follows_broken_upload(before, history) if before else _is_new_name(file, history)
        announce = is_news and _is_sure_to_be_duplicate(file, history)
        return FileVerdict(replace(file, standing=Standing.DELIVERED, since=since), announce)

    if history.outcomes.is_discarded(file.carrier, file.uri, file.sha256 or ""):
        return _remember(file, Standing.REFUSED)
    if before and before.standing in _SENT and not history.was_refused(before):
        return FileVerdict(replace(before, stamp=file.stamp, seen_at=file.seen_at, gone_at=None))
    if not before and history.was_refused(file, etag):  # Someone else has announced it.
        return _remember(file, Standing.REFUSED)

    overlap = overlap_of(file, history)
    if overlap is Overlap.ALL:
        return _remember(file, Standing.DELIVERED)

    if any(map(history.may_be_forgotten, (file, *copies))):
        return _remember(file, Standing.TOO_OLD)
    if overlap is Overlap.SOME or any(c.standing == Standing.OVERLAPS for c in own_copies):
        return _remember(file, Standing.OVERLAPS)

    # The copy may yet be found missing, if this file is that one under a new name.
    is_waiting = overlap is Overlap.PENDING or any(map(history.awaits_outcome, own_copies))
    if is_waiting or not file.carrier:
        return FileVerdict(file)
    announced = replace(file, standing=Standing.ANNOUNCED, announced_at=history.now)
    return FileVerdict(announced, announce=True)


def _remember(file: WatchedFile, standing: Standing) -> FileVerdict:
    return FileVerdict(replace(file, standing=standing))


def _is_new_name(file: WatchedFile, history: History) -> bool:
    """Its `duplicate` shows the resend, and tells the service where a renamed file is."""
    return all(uri != file.uri for _, uri in history.outcomes.taken_as(file.sha256 or ""))


def _follows_broken_upload(before: WatchedFile, history: History) -> bool:
    """Whether it was sent again and caught halfway. Its `duplicate` closes that quarantine."""
    later = (each for each in history.memory.at(before.uri) if each.seen_at > before.seen_at)
    return any(each.sha256 and each.standing in _SENT for each in later)


def _is_sure_to_be_duplicate(file: WatchedFile, history: History) -> bool:
    """The service must still know the original when it gets to this, however far behind it is."""
    content = (file.carrier, file.sha256 or "")
    margin = max(history.remember / 2, timedelta(days=1))
    closed_at = history.outcomes.closed_at(content, history.now)
    is_recent = closed_at is not None and closed_at > history.horizon + margin
    return is_recent or history.outcomes.has_no_invoices(content)
