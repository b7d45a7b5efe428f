"""The parent's end of one child of the pool.

The parent enforces the child's memory limit: it measures the child while it waits for an answer,
and refuses the file once the child is over the limit. A kernel limit would make allocations fail
instead. Python and libxml2 do not survive that reliably: they may spin, or report another error.
"""

import mmap
import os
import select
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import IO, Any, NamedTuple

from freightfeed.errors import Interrupted, Outage, Reason, Refusal
from freightfeed.extract.cpu_budget import cpu_exceeded
from freightfeed.limits import SMALL_BYTES
from freightfeed.mapping.resolved import Mapping
from freightfeed.pool.child import FileToRead, MappingKey, Request, Setup

PROGRAM = "freightfeed.pool"
_START_SECONDS = 120
_POLL_SECONDS = 0.025
"""A child can pass its memory limit by what it allocates in this time."""
_MOST_KEPT_SHARE = 0.2
"""The share of its memory limit that a child may keep between files. One that keeps more is
replaced, since the next file would not have the room that it is promised."""


class File(NamedTuple):
    carrier: str
    size: int
    mapping: Mapping
    about: Any
    """It is pickled, and the reader gets it as `Reading.about`."""
    stored: IO[bytes] | None = None

    @property
    def mapping_key(self) -> MappingKey:
        return self.mapping.name, self.mapping.version


class Bounds(NamedTuple):
    """When the parent gives up on a child. By default, only after a day of silence."""

    memory_bytes: int = sys.maxsize
    silence_seconds: float = 24 * 3600


class ChildDied(Exception):
    """Its text says how the child died, as in "got signal 9"."""


class ChildProcess:
    """Use this from one long-lived thread: Linux kills a child when its starting thread ends."""

    def __init__(self, setup: Setup, bounds: Bounds, is_wanted: Callable[[], bool]) -> None:
        """Once `is_wanted` is false, waiting for the child raises Interrupted."""
        self._setup = setup
        self._bounds = bounds
        self._is_wanted = is_wanted
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: set[MappingKey] = set()
        self._first_size = 0

    def memory(self) -> tuple[int, int]:
        """The bytes that are in RAM, and those that are allocated, whether touched or not.

        Both are 0 for a child that has ended, and on a system other than Linux.
        """
        if process := self._process:  # Another thread may stop it meanwhile.
            with suppress(OSError):
                pages = Path(f"/proc/{process.pid}/statm").read_bytes().split()
                return int(pages[1]) * mmap.PAGESIZE, int(pages[5]) * mmap.PAGESIZE
        return 0, 0

    @property
    def has_grown(self) -> bool:
        return self.memory()[1] - self._first_size > _MOST_KEPT_SHARE * self._bounds.memory_bytes

    def make_ready(self) -> None:
        """Start the child unless it is running. Raises Outage, since no file is at fault."""
        if self._process and self._process.poll() is None:
            return
        self.stop()
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                # A child that freezes in mid-message must not hold the thread for ever.
                patience = struct.pack("ll", int(self._bounds.silence_seconds) + 1, 0)
                for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                    ours.setsockopt(socket.SOL_SOCKET, option, patience)
                self._process = _spawn(theirs.fileno())
                self._connection = Connection(ours.detach())
        except OSError as error:
            raise Outage("pool", f"a child cannot be started: {error.strerror}") from None
        self._poller = select.poll()
        self._poller.register(self._connection, select.POLLIN)
        try:
            self._connection.send(self._setup)
            self._receive(_START_SECONDS)
        except (EOFError, OSError):
            raise Outage("pool", f"a child {self._death()} as it started") from None
        self._first_size = self.memory()[1]

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._connection.close()
        self._process, self._sent = None, set()

    def read(self, files: list[File], *, only_small: bool) -> Iterator[Any]:
        """Send a request, and yield the child's replies for as long as the caller takes them.

        Raises ChildDied, Refusal, Outage or Interrupted. The child must then be stopped.
        """
        self.make_ready()
        assert self._process
        new = {f.mapping_key: f.mapping for f in files if f.mapping_key not in self._sent}
        self._sent.update(new)
        texts = {key: [each.text for each in mapping.each_format] for key, mapping in new.items()}
        request = Request([_to_read(file) for file in files], texts, only_small)
        try:
            self._connection.send(request)
            for file, sent in zip(files, request.files, strict=True):
                if file.stored and sent.descriptor_follows:
                    send_handle(self._connection, file.stored.fileno(), self._process.pid)
            while True:
                yield from self._receive(self._bounds.silence_seconds)
                self._check()
        except (EOFError, OSError):
            raise self._death() from None

    def _receive(self, seconds: float) -> Any:
        # Count polls instead of reading the clock, so that time with the replica frozen is ignored.
        for _ in range(int(seconds / _POLL_SECONDS) + 1):
            if self._poller.poll(_POLL_SECONDS * 1000):
                return self._connection.recv()
            self._check()
        raise TimeoutError

    def _check(self) -> None:
        if not self._is_wanted():
            raise Interrupted
        if self.memory()[1] > (most := self._bounds.memory_bytes):
            limit = f"FREIGHTFEED_POOL_MEMORY_BYTES={most}"
            raise Refusal(Reason.LIMIT_EXCEEDED, f"the memory to read the file exceeds {limit}")

    def _death(self) -> ChildDied | Refusal:
        assert self._process
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return ChildDied("fell silent")
        if status == -signal.SIGXCPU:
            return cpu_exceeded(self._setup.limits)
        return ChildDied(f"got signal {-status}" if status < 0 else f"exited with status {status}")


def _to_read(file: File) -> FileToRead:
    """A small file's bytes go in the request. A large one is on disk, and goes as a descriptor."""
    content = None
    if file.stored:
        file.stored.seek(0)
        content = file.stored.read() if file.size <= SMALL_BYTES else None
    descriptor_follows = file.stored is not None and content is None
    return FileToRead(file.about, file.mapping_key, content, descriptor_follows)


def _spawn(descriptor: int) -> "subprocess.Popen[bytes]":
    """Start a child and discard its output, which is not JSON and may quote a file."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", PROGRAM, str(descriptor)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        pass_fds=[descriptor],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
