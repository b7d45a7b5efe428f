"""Lanes take turns at runs of quick files.

A small file lets go of the interpreter hundreds of times, and busy threads that trade it at each
of those halve the throughput. A claim lapses unless it is renewed, so a lane that waits for
storage, reads a large file or hangs holds up no other.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLAIM_SECONDS = 0.05


class RightOfWay:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[object] = deque()
        self._holder: object = None
        self._until = 0.0

    @contextmanager
    def claim(self) -> Iterator[Callable[[], None]]:
        """Waits in line, and yields the function that renews the claim."""
        me = object()
        with self._changed:
            self._line.append(me)
            self._changed.wait_for(lambda: self._line[0] is me)
            while (left := self._until - time.monotonic()) > 0:
                self._changed.wait(left)
            self._holder, self._until = self._line.popleft(), time.monotonic() + _CLAIM_SECONDS
            self._changed.notify_all()

        def renew() -> None:
            if self._holder is me:
                self._until = time.monotonic() + _CLAIM_SECONDS

        try:
            yield renew
        finally:
            with self._changed:
                if self._holder is me:
                    self._until = 0.0
                    self._changed.notify_all()
