"""The parent's end of one child of the pool."""

import os
import select
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any

from freightfeed.delivery.prepare import Job, ReaderDied
from freightfeed.errors import Outage, Refusal
from freightfeed.extract.cpu_budget import cpu_exceeded
from freightfeed.extract.profile import Profile
from freightfeed.extract.spool import Block, Spool
from freightfeed.limits import MIB
from freightfeed.service.messages import Answer, Request, Setup

PROGRAM = "freightfeed.service.child"
_POLL_SECONDS = 0.1


class ChildProcess:
    """Starts its process when that is needed. One thread uses it at a time."""

    def __init__(self, setup: Setup, silence_seconds: float, starter: Executor) -> None:
        """Linux ends a child with the thread that started it, so `starter`'s must last."""
        self._setup = setup
        self._silence_seconds = silence_seconds
        self._starter = starter
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._is_ready = False
        self._versions: set[str] = set()

    @property
    def is_started(self) -> bool:
        return self._running is not None

    def resident_bytes(self) -> int:
        with suppress(OSError):  # It has just ended, or this is not Linux.
            if running := self._running:
                pages = Path(f"/proc/{running[0].pid}/statm").read_bytes().split()[1]
                return int(pages) * os.sysconf("SC_PAGESIZE")
        return 0

    def start(self) -> None:
        """Returns at once, while the child loads its modules."""
        self.stop()
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                # A child that freezes in mid-message must not hold the thread for ever.
                patience = struct.pack("ll", int(self._silence_seconds) + 1, 0)
                for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                    ours.setsockopt(socket.SOL_SOCKET, option, patience)
                process = self._starter.submit(_spawn, theirs.fileno()).result()
                self._running = process, Connection(ours.detach())
            self._running[1].send(self._setup)
        except OSError as error:
            raise Outage("pool", f"a child cannot be started: {error.strerror}") from None

    def kill(self) -> None:
        """Safe from any thread."""
        if running := self._running:
            running[0].kill()
            running[0].wait()

    def stop(self) -> None:
        self.kill()
        if self._running:
            self._running[1].close()
        self._running, self._is_ready, self._versions = None, False, set()

    def read(
        self, job: Job, spool: Spool, progress: Callable[[], None], *, only_if_quick: bool
    ) -> Profile | None:
        """None if the file had to be quick, and is not. Raises Refusal, Outage or ReaderDied."""
        self._await_start(progress)
        try:
            answer = self._exchange(job, spool, progress, only_if_quick)
        except BaseException:
            self.stop()  # It is dead, or in the middle of a file that is no longer wanted.
            raise
        if answer.has_grown:
            self.stop()
        if isinstance(answer.result, Refusal):
            raise answer.result
        if answer.result and answer.last_block:
            spool.add(answer.last_block)
        return answer.result

    def _await_start(self, progress: Callable[[], None]) -> None:
        """A child that dies before it has a file is no file's fault."""
        if not self._running or self._running[0].poll() is not None:
            self.start()
        if not self._is_ready:
            try:
                self._receive(progress)
            except (EOFError, OSError):
                raise Outage("pool", f"a child {self._fate()} as it started") from None
            self._is_ready = True

    def _exchange(
        self, job: Job, spool: Spool, progress: Callable[[], None], only_if_quick: bool
    ) -> Answer:
        assert self._running
        process, connection = self._running
        mapping, file = job.mapping, job.stored.file
        file.seek(0)
        content = file.read() if job.stored.size <= MIB else None
        text = None if mapping.version in self._versions else mapping.text
        self._versions.add(mapping.version)
        try:
            connection.send(Request(job.provenance, text, content, only_if_quick))
            if content is None:
                send_handle(connection, file.fileno(), process.pid)
            while not isinstance(message := self._receive(progress), Answer):
                if isinstance(message, Block):
                    spool.add(message)
        except (EOFError, OSError):
            fate = self._fate()
            if process.returncode == -signal.SIGXCPU:
                raise cpu_exceeded(self._setup.limits) from None
            raise ReaderDied(fate) from None
        return message

    def _receive(self, progress: Callable[[], None]) -> Any:
        assert self._running
        connection = self._running[1]
        poller = select.poll()
        poller.register(connection, select.POLLIN)
        # Counting polls leaves out any time for which the whole replica was frozen.
        for _ in range(int(self._silence_seconds / _POLL_SECONDS) + 1):
            progress()
            if poller.poll(_POLL_SECONDS * 1000):
                return connection.recv()
        raise TimeoutError

    def _fate(self) -> str:
        """End the child, and say what had become of it."""
        assert self._running
        process = self._running[0]
        try:
            status = process.wait(1)
        except subprocess.TimeoutExpired:
            return "fell silent"
        finally:
            self.stop()
        return f"got signal {-status}" if status < 0 else f"exited with status {status}"


def _spawn(descriptor: int) -> "subprocess.Popen[bytes]":
    """Its output is dropped: the log takes only JSON, and a traceback may quote a file."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", PROGRAM, str(descriptor)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        pass_fds=[descriptor],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
