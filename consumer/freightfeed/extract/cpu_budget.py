"""The CPU time that one file may take, so that no file can keep a core for ever.

One record can take any amount of time, so the pass must be interrupted from outside. A watchdog
thread does that. A timer's signal is cheaper, but only a main thread gets signals, and a library
must leave its caller's signals alone. So the signal serves only in freightfeed's own processes.
"""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from freightfeed.errors import Refusal
from freightfeed.limits import MIB, Limits

_SMALLEST_MIB = 0.5
_AGAIN_SECONDS = 0.1
"""Seconds between repeats of the refusal, since Python ignores exceptions in __del__."""

Grant = Callable[[int], None]


class _Timer:
    is_ours = False
    limits: Limits | None = None
    """The limits of the file that the main thread is reading."""


@contextmanager
def using_timer_signal() -> Iterator[None]:
    """Within this block, the main thread's CPU budgets are enforced with SIGPROF."""

    def refuse(*_: object) -> None:
        if _Timer.limits:
            raise cpu_exceeded(_Timer.limits)

    previous, _Timer.is_ours = signal.signal(signal.SIGPROF, refuse), True
    try:
        yield
    finally:
        _Timer.is_ours = False
        signal.signal(signal.SIGPROF, previous)


def cpu_seconds(size: int, limits: Limits) -> float:
    """The budget of a file that unpacks to `size` bytes."""
    return limits.max_cpu_seconds_per_mib * (size / MIB + _SMALLEST_MIB)


def cpu_exceeded(limits: Limits) -> Refusal:
    return limits.exceeded("max_cpu_seconds_per_mib", "the CPU time to read the file")


def cpu_budget(limits: Limits) -> AbstractContextManager[Grant]:
    """Raises Refusal in the `with` block when the budget is used up.

    Call the function that it gives with the file's unpacked size, each time that size grows.
    """
    if _Timer.is_ours and threading.current_thread() is threading.main_thread():
        return _kept_by_signal(limits)
    return _kept_by_watchdog(limits)


@contextmanager
def _kept_by_signal(limits: Limits) -> Iterator[Grant]:
    granted = 0.0

    def grant(size: int) -> None:
        nonlocal granted
        left, total = signal.getitimer(signal.ITIMER_PROF)[0], cpu_seconds(size, limits)
        signal.setitimer(signal.ITIMER_PROF, left + total - granted, _AGAIN_SECONDS)
        granted = total

    try:
        _Timer.limits = limits
        grant(0)
        yield grant
    finally:
        _Timer.limits = None
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def _kept_by_watchdog(limits: Limits) -> Iterator[Grant]:
    thread = threading.get_ident()
    used: Callable[[], float] = time.process_time  # macOS shows no other thread's CPU time.
    if hasattr(time, "pthread_getcpuclockid"):
        used = partial(time.clock_gettime, time.pthread_getcpuclockid(thread))
    raise_in_thread = partial(ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.c_ulong(thread))
    began, granted = used(), cpu_seconds(0, limits)
    is_running, lock, ended = True, threading.Lock(), threading.Event()

    class Exceeded(Refusal):  # Python can raise only a class in another thread, not an instance.
        def __init__(self) -> None:
            refusal = cpu_exceeded(limits)
            super().__init__(refusal.reason, refusal.detail)

    def watch() -> None:
        while not ended.wait(_AGAIN_SECONDS):
            with lock:
                if not is_running:
                    return
                if used() - began > granted:
                    raise_in_thread(ctypes.py_object(Exceeded))

    def grant(size: int) -> None:
        nonlocal granted
        granted = cpu_seconds(size, limits)

    watchdog = threading.Thread(target=watch, name="cpu-budget", daemon=True)
    try:
        watchdog.start()
        yield grant
        if used() - began > granted:  # The watchdog checks only at intervals.
            raise cpu_exceeded(limits)
    finally:
        is_running = False
        with lock:  # After this, no refusal can reach the caller's own code.
            ended.set()
        if watchdog.is_alive():
            watchdog.join()
