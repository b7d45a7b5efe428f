"""Finding a file that kills the whole replica, and not just the child that reads it.

A process that is killed cannot record why. So a partition's new owner assumes the worst: before it
starts, it stores a marker that counts one more death against each work item that it finds waiting.
If it later stops cleanly, it takes that count back.

An item with two deaths is a *suspect*. A replica works on only one suspect at a time, which is said
to have the *turn*. Other suspects are not charged if the replica dies during that turn.

A replica cannot tell whether it died of a file, an eviction or a lost node. The pool's limits make
it rare for a file to be the cause, so a file is refused only after many deaths in a row.
"""

import threading
from collections.abc import Callable, Iterable

from freightfeed.delivery.state.entries import Attempts
from freightfeed.errors import Reason, Refusal

SUSPECT_AT, REFUSED_AT = 2, 8


class CrashMarker:
    """One partition's marker. Work items are identified by their offsets."""

    def __init__(
        self, stored: Attempts | None, store: Callable[[bytes], None], turn: threading.Lock
    ) -> None:
        """All partitions of a replica share `turn`."""
        self._deaths = dict(stored.crashes) if stored else {}
        self._store = store
        self._turn = turn
        self._watched: set[int] = set()
        self._holder: int | None = None
        self._is_stored = False

    def watch(self, offsets: Iterable[int], is_done: Callable[[int], bool]) -> None:
        """Count a death against these items in advance. Call it before any of them is begun."""
        self._deaths = {offset: n for offset, n in self._deaths.items() if not is_done(offset)}
        self._watched = {offset for offset in offsets if not self.is_suspect(offset)}
        if self._watched:
            self._count_against(self._watched)

    def is_suspect(self, offset: int) -> bool:
        return SUSPECT_AT <= self._deaths.get(offset, 0) < REFUSED_AT

    def is_accused(self, offset: int) -> bool:
        """Whether the item is a suspect or is refused. Its file is then not prepared ahead."""
        return self._deaths.get(offset, 0) >= SUSPECT_AT

    def refusal(self, offset: int) -> Refusal | None:
        if (deaths := self._deaths.get(offset, 0)) < REFUSED_AT:
            return None
        detail = f"the replica died {deaths} times while this file was waiting or being read"
        return Refusal(Reason.CRASH_LOOP, detail)

    def take_turn(self, offset: int) -> bool:
        """Whether the item may start. If it is a suspect, it then has the turn until `end_turn`."""
        if not self.is_suspect(offset) or self._holder == offset:
            return True
        if not self._turn.acquire(blocking=False):
            return False
        self._holder = offset
        try:
            self._count_against({*self._watched, offset})
        except BaseException:
            self.release_turn()
            raise
        return True

    def end_turn(self, offset: int, *, is_done: bool) -> None:
        if is_done:
            self._deaths.pop(offset, None)
            self._watched.discard(offset)
        if self._holder == offset:
            self.release_turn()
            if not is_done:
                self._count_against(self._watched)

    def close(self) -> None:
        """Take back the deaths that were counted in advance, since the lane is stopping cleanly."""
        self.release_turn()
        if self._is_stored:
            self._count_against(())

    def release_turn(self) -> None:
        if self._holder is not None:
            self._holder = None
            self._turn.release()

    def _count_against(self, offsets: Iterable[int]) -> None:
        self._is_stored = True
        more = {offset: self._deaths.get(offset, 0) + 1 for offset in offsets}
        self._store(Attempts(crashes=self._deaths | more).dump())
