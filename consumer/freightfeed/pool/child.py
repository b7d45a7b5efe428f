"""A child of the pool, and the messages that it exchanges with its parent.

The child gets a `Setup`, and says that it is ready with an empty list. From then on it gets one
`Request` at a time, and reads the request's files in order. It replies with lists that hold:

- each block of a file's records with the reader's note on it, and then the file's `Answer`;
- `STILL_READING`, four times for each second of CPU time. It shows that the child is alive. It also
  means that the child will stop after the current file, so that the request's other files can go
  to another child instead of waiting.

Small files' replies are collected in one list, which saves waking the parent for each file.
"""

import ctypes
import gc
import math
import os
import resource
import signal
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import IO, Any, NamedTuple

from freightfeed.codegen import with_room
from freightfeed.errors import ConfigError, Outage, Refusal, refusal_for_bug
from freightfeed.extract.cpu_budget import cpu_seconds, using_timer_signal
from freightfeed.extract.plan.invoice import reader_for
from freightfeed.extract.profile.counts import Profiles
from freightfeed.extract.reader import collect_rarely, read_file
from freightfeed.extract.spool import Block, encode_blocks
from freightfeed.limits import SMALL_BYTES, SMALL_SECONDS, Limits
from freightfeed.mapping.loader import Loader
from freightfeed.mapping.resolved import Mapping, MappingText
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from freightfeed.record.values import Values

MappingKey = tuple[str, str]
"""A mapping's name and version. Two carriers' mappings can have the same version."""
STILL_READING = None
_TICK_SECONDS = 0.25
# Python's signal handlers cannot run inside libxml2, so the kernel kills a child this long after
# its CPU budget is spent.
_KERNEL_SLACK_SECONDS = 3
_TIMERS = {signal.SIGPROF, signal.SIGVTALRM}
_PR_SET_PDEATHSIG = 1


class Reading(NamedTuple):
    """What a pool's reader is given for one file."""

    about: Any
    """Whatever the parent wants the reader to know about the file."""
    stored: IO[bytes] | None
    """None if the reader is to open the file itself."""
    mapping: Mapping
    send: Callable[[Block, bytes], None]
    """Takes each block of records, and a note with whatever else the parent needs for it."""
    on_size: Callable[[int], None]
    """To be passed to `read_file`."""


@dataclass(frozen=True)
class RecordReader:
    """The service's reader. It sends blocks of Kafka messages, and returns the file's profiles."""

    limits: Limits
    invoice_prefix: bytes

    def __call__(self, reading: Reading) -> Profiles:
        provenance: Provenance = reading.about
        encoder = InvoiceEncoder(provenance, self.invoice_prefix)

        def send(invoices: list[Values]) -> None:
            for encoded in encode_blocks(invoices, encoder, self.limits):
                reading.send(encoded.block, b"")

        assert reading.stored
        return read_file(
            reading.stored, reading.mapping, self.limits, send, on_size=reading.on_size
        )


class Setup(NamedTuple):
    reader: Callable[[Reading], Any]
    """What the child does with each file. It is pickled, and so is its result."""
    limits: Limits


class FileToRead(NamedTuple):
    about: Any
    mapping: MappingKey
    content: bytes | None
    descriptor_follows: bool


class Request(NamedTuple):
    files: list[FileToRead]
    mappings: dict[MappingKey, list[MappingText]]
    """The mappings that this child has not had yet, with a text for each format."""
    only_small: bool
    """Whether to give up on a file that turns out not to be small."""


class Answer(NamedTuple):
    result: Any
    """What the reader returned or raised. None if the child gave up on a file as not small."""


class _NotSmall(BaseException):
    pass


class Child:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._setup: Setup = parent.recv()
        self._loader = Loader()
        self._mappings: dict[MappingKey, Mapping] = {}
        self._unread: deque[FileToRead] = deque()
        self._outbox: list[Any] = []
        self._only_small = False
        self._began: float | None = None
        """The CPU time at which the current file was begun. None between files."""
        self._pass_began = 0.0
        """The CPU time at which the reader first reported the current file's size."""

    def serve(self) -> None:
        _limit(resource.RLIMIT_CORE, 0)
        signal.signal(signal.SIGVTALRM, self._tick)
        while True:
            self._flush()
            request: Request = self._parent.recv()
            _limit(resource.RLIMIT_CPU, None)
            for key, texts in request.mappings.items():
                self._mappings[key] = self._loader.load_texts(texts)
            self._unread, self._only_small = deque(request.files), request.only_small
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
            while self._unread:
                self._outbox.append(Answer(self._result(self._unread.popleft())))
                gc.collect(1)  # The next file then reuses memory that is still in the CPU's cache.
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _result(self, file: FileToRead) -> Any:
        stored: IO[bytes] | None = None if file.content is None else BytesIO(file.content)
        if file.descriptor_follows:
            stored = os.fdopen(recv_handle(self._parent), "rb")
        try:
            return self._read(file, stored)
        except _NotSmall:
            self._unread.clear()
            return None
        except Refusal as refusal:
            return refusal.without_traceback()
        except Outage as outage:
            return Outage(outage.dependency, outage.detail, outage.root)
        except ConfigError as error:
            return ConfigError(str(error))
        except Exception as error:
            return refusal_for_bug(error)
        finally:
            if stored:
                stored.close()

    def _read(self, file: FileToRead, stored: IO[bytes] | None) -> Any:
        mapping = self._mappings[file.mapping]
        for each in mapping.each_format:
            reader_for(each)  # Compiling a mapping does not count against the file's CPU time.
        try:
            self._began, self._pass_began = time.process_time(), 0.0
            return self._setup.reader(
                Reading(file.about, stored, mapping, self._send, self._note_size)
            )
        finally:
            self._began = None

    def _tick(self, *_: object) -> None:
        if self._began is None:
            return
        self._flush(still_reading=True)
        # Give up at the tick that is nearest to the limit.
        if (
            self._only_small
            and time.process_time() - self._began > SMALL_SECONDS - _TICK_SECONDS / 2
        ):
            raise _NotSmall

    def _note_size(self, size: int) -> None:
        if self._only_small and size > SMALL_BYTES:
            raise _NotSmall
        # The reader may have fetched and hashed the file first, which the budget does not cover.
        self._pass_began = self._pass_began or time.process_time()
        until = self._pass_began + cpu_seconds(size, self._setup.limits)
        _limit(resource.RLIMIT_CPU, math.ceil(until) + _KERNEL_SLACK_SECONDS)

    def _send(self, block: Block, note: bytes) -> None:
        """Queue a block. The first is not sent yet, so a small file's replies go in one message."""
        if not all(isinstance(last, Answer) for last in self._outbox[-1:]):
            self._flush()
        self._outbox.append((block, note))

    def _flush(self, *, still_reading: bool = False) -> None:
        """Send the outbox with timer signals blocked, since their handlers could cut it short."""
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, _TIMERS)
            if still_reading:
                self._unread.clear()
                self._outbox.append(STILL_READING)
            self._parent.send(self._outbox)
            self._outbox.clear()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _TIMERS)


def _limit(kind: int, most: int | None) -> None:
    """None lifts the limit as far as the system allows."""
    highest = resource.getrlimit(kind)[1]
    with suppress(ValueError):  # A lower limit is in force.
        resource.setrlimit(kind, (highest if most is None else most, highest))


def main() -> None:
    # Ctrl-C and systemd signal every process, but only the parent decides when a child ends.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # End with the parent, even one that is killed. On other systems, or if the parent is gone
    # already, the child ends when its next message fails.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(OSError):  # If memory runs out, the kernel should kill a child, not the parent.
        Path("/proc/self/oom_score_adj").write_text("1000")
    collect_rarely()
    with suppress(EOFError, ConnectionError), using_timer_signal():
        with_room(Child(Connection(int(sys.argv[1]))).serve)
