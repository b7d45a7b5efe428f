"""The pool as the service uses it: with a reserve, a memory limit, metrics and logs."""

from collections.abc import Callable
from contextlib import closing

from freightfeed.delivery.files.prepare import Extracted, Job, ReaderDied
from freightfeed.errors import Refusal
from freightfeed.limits import Limits
from freightfeed.logs import log
from freightfeed.metrics import POOL_BUSY, POOL_MEMORY, POOL_SIZE, POOL_WAITING, Metrics, Sample
from freightfeed.pool.child import RecordReader, Setup
from freightfeed.pool.child_process import Bounds, ChildDied, File
from freightfeed.pool.pool import Pool


class ServicePool(Pool):
    def __init__(
        self, size: int, limits: Limits, bounds: Bounds, invoice_prefix: bytes, metrics: Metrics
    ) -> None:
        self._metrics = metrics
        setup = Setup(RecordReader(limits, invoice_prefix), limits)
        super().__init__(size, setup, bounds, has_reserve=True)
        metrics.gauge_sources.append(self._readings)

    def read(self, job: Job, progress: Callable[[], None]) -> Extracted:
        """Waits for a child. Raises Refusal, Outage or ReaderDied, or what `progress` raises."""
        about, stored = job.provenance, job.stored
        claim = self.submit(File(about.carrier, stored.size, job.mapping, about, stored.file))
        try:
            profiles = self.result(claim, progress)
        except BaseException as error:
            with closing(claim.output.spool) as spool:
                if isinstance(error, Refusal):
                    error.invoices_read = spool.last_invoices()
            if isinstance(error, ChildDied):
                raise ReaderDied(str(error)) from None
            raise
        return Extracted(about, job.mapping, profiles, claim.output.spool)

    def on_death(self, files: list[File], death: ChildDied) -> None:
        self._metrics.child_deaths.inc()
        names = ("audit_trace_id", "carrier", "uri") if len(files) == 1 else ()
        facts = {name: getattr(files[0].about, name) for name in names}
        log.warning("child_died", detail=f"it {death}", **facts)

    def _readings(self) -> list[Sample]:
        return [
            (POOL_SIZE, (), self.size),
            (POOL_BUSY, (), self.count_busy()),
            (POOL_WAITING, (), len(self.queue)),
            (POOL_MEMORY, (), self.resident_bytes()),
        ]
