"""The queue of files that wait for a child, and the threads that take the files to the children.

This is the one place that shares CPU time between carriers. A free child takes the oldest file of
the carrier that has the fewest children. If that file is small, the child takes other small files
with it, since waking a child costs about as much as reading a one-invoice file.

The service has one more child, the *reserve*. It takes small files while the other children are
busy, and gives up on a file that turns out not to be small. So whatever else is being read, a
child comes free for small files about every half second.
"""

import math
import os
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from freightfeed.errors import Interrupted
from freightfeed.extract.spool import Block, Spool
from freightfeed.limits import SMALL_BYTES
from freightfeed.pool.child import STILL_READING, Answer, Setup
from freightfeed.pool.child_process import Bounds, ChildDied, ChildProcess, File

_MOST_TOGETHER = 32
_POLL_SECONDS = 0.1


class Output:
    """The blocks that reading a file has given so far, and the reader's note on each."""

    def __init__(self, folder: Path | None, stored_size: int = 0) -> None:
        self.spool = Spool(folder, stored_size)
        self.notes = self.spool.new_pieces()

    def add(self, block: Block, note: bytes) -> None:
        self.spool.add(block)
        self.notes.append(note)


@dataclass(eq=False, slots=True)
class Claim:
    """A file that waits for a child, or is with one."""

    file: File
    output: Output
    may_be_small: bool
    is_wanted: bool = True
    result: Any = None
    done: threading.Event = field(default_factory=threading.Event)


class Pool:
    def __init__(self, size: int, setup: Setup, bounds: Bounds, *, has_reserve: bool) -> None:
        """With a reserve, children after the first start only once a file has had to wait."""
        self.size = size
        self.queue: list[Claim] = []
        self._setup, self._bounds = setup, bounds
        self._changed = threading.Condition()
        """Guards the queue, and the attributes that are set below."""
        self._idle = 0
        """How many children wait for a file, apart from the reserve."""
        self.is_closed = False
        self._reserve = [_Driver(self, setup, bounds, is_reserve=True)] if has_reserve else []
        count = 1 if has_reserve else size
        self._drivers = [_Driver(self, setup, bounds, is_reserve=False) for _ in range(count)]

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
        for driver in self._reserve + self._drivers:
            driver.thread.join()

    def submit(self, file: File) -> Claim:
        """The caller must close the spool of the claim's output."""
        claim = Claim(file, self._new_output(file), may_be_small=file.size <= SMALL_BYTES)
        with self._changed:
            self.queue.append(claim)
            self._changed.notify_all()
        return claim

    def result(self, claim: Claim, progress: Callable[[], None] = lambda: None) -> Any:
        """Wait for what the reader returned.

        Raises what the reader raised, or ChildDied. If `progress` raises, the claim is withdrawn.
        """
        try:
            while not claim.done.wait(_POLL_SECONDS):
                progress()
                self._grow_if_needed()
        except BaseException:
            claim.is_wanted = False
            while not self._withdraw(claim):  # A driver may still be using the file.
                claim.done.wait(_POLL_SECONDS)
            raise
        if isinstance(claim.result, BaseException):
            raise claim.result
        return claim.result

    def on_death(self, files: list[File], death: ChildDied) -> None:
        """A subclass can report here that a child has died on one of these files."""

    def count_busy(self) -> int:
        return sum(bool(driver.claims) for driver in self._drivers)

    def resident_bytes(self) -> int:
        return sum(driver.child.memory()[0] for driver in self._reserve + self._drivers)

    def _new_output(self, file: File) -> Output:
        return Output(self._setup.limits.spool_dir, file.size if file.stored else 0)

    def _grow_if_needed(self) -> None:
        """Add a child if the files that are waiting need more children than there are."""
        with self._changed:
            large = sum(not claim.may_be_small for claim in self.queue)
            needed = self.count_busy() + (large or bool(self.queue))
            if len(self._drivers) < min(needed, self.size) and not self.is_closed:
                self._drivers.append(_Driver(self, self._setup, self._bounds, is_reserve=False))

    def _withdraw(self, claim: Claim) -> bool:
        with self._changed:
            if claim in self.queue:
                self.queue.remove(claim)
                return True
        return claim.done.is_set()

    # The drivers' threads call the rest.

    def fill(self, driver: "_Driver") -> bool:
        """Wait until there are files for the driver, and give it them. False means stop."""
        with self._changed:
            self._idle += not driver.is_reserve
            while not self.is_closed and not (claims := self._choose(driver.is_reserve)):
                self._changed.wait()
            self._idle -= not driver.is_reserve
            if self.is_closed:
                return False
            driver.claims = claims
            self.queue = [claim for claim in self.queue if claim not in claims]
            if self.queue:
                self._changed.notify_all()  # The reserve may now take the remaining files.
        return True

    def take_back(self, driver: "_Driver", keep: int = 0) -> None:
        """Put the driver's claims at the front of the queue, all but the first `keep`."""
        if returned := driver.claims[keep:]:
            returned[0].output.spool.close()  # Only this one can have been begun.
            returned[0].output = self._new_output(returned[0].file)
            with self._changed:
                driver.claims, self.queue = driver.claims[:keep], returned + self.queue
                self._changed.notify_all()

    def _choose(self, is_reserve: bool) -> list[Claim]:
        if not self.queue or (is_reserve and self._idle):
            return []
        reading = [claim for d in self._reserve + self._drivers for claim in d.claims[:1]]
        small = [claim for claim in self.queue if claim.may_be_small]
        if is_reserve:
            # A file that turns out not to be small can occupy the reserve for half a second, so the
            # files that are likeliest to be small go first.
            slow = {c.file.carrier for c in (*self.queue, *reading) if not c.may_be_small}
            small.sort(key=lambda claim: claim.file.size)
            return _together([c for c in small if c.file.carrier not in slow] or small[:1])
        children = Counter(claim.file.carrier for claim in reading)
        first = min(self.queue, key=lambda claim: children[claim.file.carrier])
        if not first.may_be_small:
            return [first]
        return _together([first, *(claim for claim in small if claim is not first)])


def _together(small: list[Claim]) -> list[Claim]:
    """The leading files that together fit the limits of one request, in bytes and in number."""
    size = 0
    for count, claim in enumerate(small):
        size += claim.file.size
        if size > SMALL_BYTES or count == _MOST_TOGETHER:
            return small[:count]
    return small


class _Driver:
    """The thread that takes files from the queue to one child, and brings its answers back."""

    def __init__(self, pool: Pool, setup: Setup, bounds: Bounds, *, is_reserve: bool) -> None:
        self.is_reserve = is_reserve
        self.claims: list[Claim] = []
        """The claims that were sent to the child and are not answered yet, in order."""
        self.child = ChildProcess(setup, bounds, self._is_wanted)
        self._pool = pool
        self.thread = threading.Thread(target=self._run, name="pool", daemon=True)
        self.thread.start()

    def _is_wanted(self) -> bool:
        is_abandoned = self.claims and not any(claim.is_wanted for claim in self.claims)
        return not (is_abandoned or self._pool.is_closed)

    def _run(self) -> None:
        while True:
            try:
                self.child.make_ready()
            except (Exception, Interrupted):
                self.child.stop()  # The next file starts it again, and reports what goes wrong.
            if not self._pool.fill(self):
                break
            try:
                self._read()
            except (Exception, Interrupted) as error:
                self.child.stop()
                self._blame(error)
            if self.child.has_grown:
                self.child.stop()
        self.child.stop()

    def _read(self) -> None:
        files = [claim.file for claim in self.claims]
        for reply in self.child.read(files, only_small=self.is_reserve):
            claim = self.claims[0]
            if reply is STILL_READING:
                self._pool.take_back(self, keep=1)
            elif not isinstance(reply, Answer):
                claim.output.add(*reply)
            elif reply.result is None:  # The reserve gave up, and has dropped any later files.
                claim.may_be_small = False
                self._pool.take_back(self)
            else:
                self._finish(reply.result)
            if not self.claims:
                return

    def _blame(self, error: BaseException) -> None:
        """With several files unanswered, any may have caused the error, so each is read alone."""
        if isinstance(error, ChildDied):
            self._pool.on_death([claim.file for claim in self.claims], error)
        while len(self.claims) == 1 or (self.claims and isinstance(error, Interrupted)):
            self._finish(error)
        for claim in self.claims:
            claim.may_be_small = False
        self._pool.take_back(self)

    def _finish(self, result: Any) -> None:
        claim, *self.claims = self.claims
        claim.result = result
        claim.done.set()


def usable_cpus(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """How many CPUs this process may use. In a container, that is seldom all that it can see."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    version_1 = [cgroups / "cpu" / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
    counts = [visible or 1]
    for files in ([cgroups / "cpu.max"], version_1):
        with suppress(OSError, ValueError):  # Without a limit, the quota is "max" or -1.
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            counts += [math.ceil(quota / period)] * (quota > 0)
    return min(counts)
