"""One try at preparing a file, in a thread of its own, since storage may never answer."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from freightfeed.clock import Clock
from freightfeed.delivery.prepare import Attempt, Prepared
from freightfeed.errors import Interrupted, Outage


class Preparation:
    def __init__(
        self,
        prepare: Callable[[Attempt], Prepared],
        attempt: Attempt,
        clock: Clock,
        on_end: Callable[[], None],
    ) -> None:
        self.result: Prepared | Outage | None = None
        self.is_fetched = False
        self.began = self.progressed = clock.monotonic()
        self._clock = clock
        self._lock = threading.Lock()
        self._is_wanted = True
        attempt = replace(attempt, progress=self._progress, on_fetched=self._note_fetched)
        threading.Thread(target=self._run, args=(prepare, attempt, on_end), daemon=True).start()

    def close(self) -> None:
        """Let go of its file, now or as soon as its thread notices."""
        with self._lock:
            self._is_wanted = False
            if isinstance(self.result, Prepared):
                self.result.close()

    def _progress(self) -> None:
        if not self._is_wanted:
            raise Interrupted
        self.progressed = self._clock.monotonic()

    def _note_fetched(self) -> None:
        self.is_fetched = True

    def _run(
        self, prepare: Callable[[Attempt], Prepared], attempt: Attempt, on_end: Callable[[], None]
    ) -> None:
        with suppress(Interrupted):
            try:
                result: Prepared | Outage = prepare(attempt)
            except Outage as outage:  # Copied, to let go of the frames that it holds.
                result = Outage(outage.dependency, outage.detail, outage.root)
            with self._lock:
                self.result = result
            if not self._is_wanted:
                self.close()
            on_end()
