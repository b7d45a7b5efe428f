"""One try at preparing a file, in a thread of its own, since storage may never answer."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

from freightfeed.clock import Clock
from freightfeed.delivery.files.prepare import Attempt, Prepared
from freightfeed.errors import Interrupted, Outage
from freightfeed.limits import room_for

_idle: list[SimpleQueue[Callable[[], None]]] = []
"""The inboxes of threads that have nothing to do."""


def _run_in_thread(work: Callable[[], None]) -> None:
    """Unlike an executor's, these threads have no limit and do not keep the process from ending."""

    def serve() -> None:
        while True:
            inbox.get()()
            _idle.append(inbox)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=serve, name="preparation", daemon=True).start()
    inbox.put(work)


class Preparation:
    def __init__(
        self,
        prepare: Callable[[Attempt], Prepared],
        attempt: Attempt,
        announced_size: int | None,
        clock: Clock,
        on_news: Callable[[], None],
    ) -> None:
        """`on_news` is called when the file has been fetched, and when the try has ended."""
        self.result: Prepared | Outage | None = None
        self.size: int | None = None
        """The size of the stored file, once it has been fetched."""
        self.room = room_for(announced_size)
        """What the file counts for in its lane's budget, by what is known of it so far."""
        self.began = self.progressed = clock.monotonic()
        self._clock = clock
        self._on_news = on_news
        self._is_wanted = True
        attempt = replace(attempt, progress=self._progress, on_fetched=self._note_fetched)
        _run_in_thread(partial(self._run, prepare, attempt))

    def close(self) -> None:
        """Free the file's spool, either now or as soon as the try's thread notices."""
        self._is_wanted = False
        if isinstance(self.result, Prepared):
            self.result.close()

    def _progress(self) -> None:
        if not self._is_wanted:
            raise Interrupted
        self.progressed = self._clock.monotonic()

    def _note_fetched(self, size: int) -> None:
        self.size, self.room = size, room_for(size)
        self._on_news()

    def _run(self, prepare: Callable[[Attempt], Prepared], attempt: Attempt) -> None:
        with suppress(Interrupted):
            try:
                self.result = prepared = prepare(attempt)
                if prepared.extracted:  # A small archive may have unpacked to many records.
                    self.room = max(self.room, room_for(prepared.extracted.spool.size))
            except Outage as outage:  # A copy has no traceback to keep frames alive.
                self.result = Outage(outage.dependency, outage.detail, outage.root)
            # We set `result` before reading `_is_wanted`, and `close` does the reverse, so at least
            # one of the two threads closes the result.
            if not self._is_wanted:
                self.close()
        self._on_news()
