"""The CPU time that one file may take, so that no file can keep a core for ever."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from freightfeed.errors import Refusal
from freightfeed.limits import MIB, Limits

_SMALLEST_MIB = 0.5
_AGAIN_SECONDS = 0.1  # In case the exception was raised where Python ignores it.


def cpu_seconds(size: int, limits: Limits) -> float:
    """The budget of a file that unpacks to `size` bytes."""
    return limits.max_cpu_seconds_per_mib * (size / MIB + _SMALLEST_MIB)


def cpu_exceeded(limits: Limits) -> Refusal:
    return limits.exceeded("max_cpu_seconds_per_mib", "the CPU time to read the file")


@contextmanager
def cpu_budget(limits: Limits) -> Iterator[Callable[[int], None]]:
    """Raises Refusal within. Yields a function to call with the file's size as that becomes known.

    One record can take any time, so the budget is kept by a signal. Only a main thread gets those.
    """
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "SIGPROF"):
        yield lambda size: None
        return
    granted = 0.0

    def refuse(*_: object) -> None:
        raise cpu_exceeded(limits)

    def grant(size: int) -> None:
        nonlocal granted
        left, total = signal.getitimer(signal.ITIMER_PROF)[0], cpu_seconds(size, limits)
        signal.setitimer(signal.ITIMER_PROF, left + total - granted, _AGAIN_SECONDS)
        granted = total

    previous = signal.signal(signal.SIGPROF, refuse)
    try:
        grant(0)
        yield grant
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
