"""The processes that read files, and who gets one next.

There is a child for each CPU, and one in reserve. The reserve takes a small file when the others
are held up, and gives it up if it proves large or slow. So whatever is being read, room for a small
file comes within half a second. A free child goes to the carrier that has the fewest.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from freightfeed.delivery.prepare import Extracted, Job, ReaderDied
from freightfeed.errors import Interrupted, Outage
from freightfeed.extract.spool import Spool
from freightfeed.logs import log
from freightfeed.metrics import POOL_BUSY, POOL_MEMORY, POOL_SIZE, POOL_WAITING, Metrics, Reading
from freightfeed.service.child import QUICK_BYTES
from freightfeed.service.child_process import ChildProcess
from freightfeed.service.messages import Setup

# While other children come free this often, one more would only compete with them for the CPUs.
_HELD_UP_SECONDS = 0.03
_NICENESS = 5
"""So that Kafka's heartbeats and the reserve's small files get the CPUs before long files do."""


@dataclass(eq=False, slots=True)
class _Claim:
    carrier: str
    may_be_quick: bool
    child: ChildProcess | None = None
    served: threading.Event = field(default_factory=threading.Event)


class Pool:
    def __init__(
        self,
        size: int,
        setup: Setup,
        spool_dir: Path | None,
        silence_seconds: float,
        metrics: Metrics,
    ) -> None:
        """A child that is silent for `silence_seconds` counts as dead."""
        self._spool_dir = spool_dir
        self._metrics = metrics
        self._starter = ThreadPoolExecutor(1, "pool")
        self._children = [
            ChildProcess(setup._replace(niceness=niceness), silence_seconds, self._starter)
            for niceness in [0] + [_NICENESS] * size
        ]
        self._reserve, *self._free = self._children
        self._is_reserve_free = True
        self._freed_at = 0.0
        self._line: list[_Claim] = []
        self._busy: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._is_closed = False
        metrics.gauge_sources.append(self._readings)
        for child in (self._reserve, self._free[-1]):  # The others start when they are needed.
            self._keep_started(child)

    def close(self) -> None:
        self._is_closed = True
        self._starter.shutdown()
        for child in self._children:
            child.kill()

    def read(self, job: Job, progress: Callable[[], None]) -> Extracted:
        """Waits for a child. Raises Refusal, Outage or ReaderDied, or what `progress` raises."""
        small = job.stored.size <= QUICK_BYTES
        extracted = self._try(job, progress, may_be_quick=small)
        extracted = extracted or self._try(job, progress, may_be_quick=False)
        assert extracted
        return extracted

    def _try(
        self, job: Job, progress: Callable[[], None], *, may_be_quick: bool
    ) -> Extracted | None:
        spool, profile = Spool(self._spool_dir, job.stored.size), None
        try:
            with self._child(_Claim(job.provenance.carrier, may_be_quick), progress) as child:
                profile = child.read(job, spool, progress, only_if_quick=child is self._reserve)
        except ReaderDied as death:
            if self._is_closed:
                raise Interrupted from None
            self._metrics.child_deaths.inc()
            about = {"carrier": job.provenance.carrier, "uri": job.provenance.uri}
            trace_id = job.provenance.audit_trace_id
            log.warning("child_died", detail=f"it {death}", audit_trace_id=trace_id, **about)
            raise
        finally:
            if profile is None:
                spool.close()
        return Extracted(profile=profile, spool=spool, mapping=job.mapping) if profile else None

    @contextmanager
    def _child(self, claim: _Claim, progress: Callable[[], None]) -> Iterator[ChildProcess]:
        with self._lock:
            self._line.append(claim)
            self._hand_out()
        try:
            while not claim.served.wait(0.1):
                progress()
                with self._lock:
                    self._hand_out()
            assert claim.child
            try:
                yield claim.child
            finally:
                self._keep_started(claim.child)
        finally:
            with self._lock:
                self._take_back(claim)
                self._hand_out()

    def _keep_started(self, child: ChildProcess) -> None:
        """So that the next file need not wait. If it fails, that file's try reports it."""
        if not child.is_started:
            with suppress(Outage, RuntimeError):  # The starter refuses once the pool is closed.
                child.start()

    def _take_back(self, claim: _Claim) -> None:
        if claim.child is None:
            self._line.remove(claim)
            return
        self._busy[claim.carrier] -= 1
        if claim.child is self._reserve:
            self._is_reserve_free = True
        else:
            self._free.append(claim.child)
            self._freed_at = time.monotonic()

    def _hand_out(self) -> None:
        while claims := [claim for claim in self._line if self._free or self._fits_reserve(claim)]:
            claim = min(claims, key=lambda claim: self._busy[claim.carrier])
            if self._fits_reserve(claim) and not (self._free and self._free[-1].is_started):
                claim.child, self._is_reserve_free = self._reserve, False
            else:
                claim.child = self._free.pop()
            self._line.remove(claim)
            self._busy[claim.carrier] += 1
            claim.served.set()

    def _fits_reserve(self, claim: _Claim) -> bool:
        is_held_up = time.monotonic() - self._freed_at > _HELD_UP_SECONDS
        return self._is_reserve_free and claim.may_be_quick and is_held_up

    def _readings(self) -> list[Reading]:
        size = len(self._children) - 1
        return [
            (POOL_SIZE, (), size),
            (POOL_BUSY, (), size - len(self._free)),
            (POOL_WAITING, (), len(self._line)),
            (POOL_MEMORY, (), sum(child.resident_bytes() for child in self._children)),
        ]
