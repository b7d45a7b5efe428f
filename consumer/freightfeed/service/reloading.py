"""Reloading the registry while the service runs.

A thread compares the files' sizes and times every second. When they have changed and then stayed
the same for a moment, it loads the folder again. A mapping that fails keeps its last good version.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from freightfeed.clock import Clock
from freightfeed.errors import ConfigError
from freightfeed.logs import log
from freightfeed.mapping.registry import Carriers, Registry
from freightfeed.metrics import MAPPING_BROKEN, MAPPING_INFO, UNREGISTERED, Metrics, Sample

_LOOK_SECONDS = 1
# A half-written YAML file may well load, so files must stay the same this long before we read them.
_REST_SECONDS = 0.5
# A mapping may be broken because its XSD is missing. That XSD is not watched, so we retry instead.
_RETRY_SECONDS = 60
_LONGEST_WAIT_SECONDS = 15

_Stats = dict[str, tuple[int, ...]]
"""By path, the inode, size and times that show whether a file has changed."""


class LiveRegistry:
    def __init__(self, folder: Path, metrics: Metrics, clock: Clock) -> None:
        """Raises ConfigError if the folder has no mappings, since it is then the wrong one."""
        self.carriers = Carriers({})
        """Never changed in place: a reload assigns a new object, which lanes detect with `is`."""
        self._registry = Registry(folder)
        self._metrics = metrics
        self._clock = clock
        self._folder_fault: str | None = None
        self._is_reload_asked = False
        self._wake = threading.Event()
        self._looked = threading.Condition()
        self._looks_begun = self._looks_ended = 0
        self._stats, self._loaded_at = self._stat_files(), clock.monotonic()
        self._take(self._registry.each_carrier())
        metrics.gauge_sources.append(self._readings)

    def reload(self) -> None:
        """Have the folder read soon, even if it seems unchanged. A signal handler may call this."""
        self._is_reload_asked = True
        self._wake.set()

    def catch_up(self) -> None:
        """Wait until the folder has been checked again, or until that check seems to hang."""
        with self._looked:
            begun = self._looks_begun
            self._wake.set()
            self._looked.wait_for(lambda: self._looks_ended > begun, _LONGEST_WAIT_SECONDS)

    def follow(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._wake.clear()
            with self._looked:
                self._looks_begun += 1
            while not (self._look(stopping) or stopping.is_set()):
                pass
            with self._looked:
                self._looks_ended = self._looks_begun
                self._looked.notify_all()
            self._wake.wait(_LOOK_SECONDS)

    def _look(self, stopping: threading.Event) -> bool:
        """False if the folder changed meanwhile, and must be looked at again."""
        stats, now = self._stat_files(), self._clock.monotonic()
        is_retry_due = self.carriers.broken and now - self._loaded_at > _RETRY_SECONDS
        if stats == self._stats and not (self._is_reload_asked or is_retry_due):
            return True
        if stopping.wait(_REST_SECONDS) or self._stat_files() != stats:
            return False
        is_asked, self._is_reload_asked = self._is_reload_asked, False
        try:
            found = self._registry.each_carrier()
        except (ConfigError, OSError) as error:  # A lost mount must not unregister every carrier.
            if str(error) != self._folder_fault:
                log.error("mapping_broken", detail=str(error), kept="all")
            self._folder_fault, self._stats, self._loaded_at = str(error), stats, now
            return True
        if self._stat_files() != stats:
            self._is_reload_asked |= is_asked
            return False
        has_changed = stats != self._stats
        self._folder_fault, self._stats, self._loaded_at = None, stats, now
        if has_changed or is_asked or found.broken != self.carriers.broken:
            self._take(found)
        return True

    def _take(self, found: Carriers) -> None:
        before = self.carriers
        kept = {name: before.mappings[name] for name in found.broken if name in before.mappings}
        now = Carriers(found.mappings | kept, found.broken)
        self._metrics.set_carriers({*now.mappings, *now.broken})
        self.carriers = now
        versions = {name: mapping.version for name, mapping in before.mappings.items()}
        log.info(
            "mappings_loaded",
            changed={n: m.version for n, m in now.mappings.items() if versions.get(n) != m.version},
            removed=sorted(versions.keys() - now.mappings.keys()),
        )
        for name, fault in found.broken.items():
            last_good = versions.get(name)
            log.error("mapping_broken", carrier=name, detail=fault, kept=last_good)

    def _stat_files(self) -> _Stats:
        """The files in carriers/, and the XSDs that they use. Links are followed."""
        mappings = (each for own in self.carriers.mappings.values() for each in own.each_format)
        paths = {location for mapping in mappings for location in mapping.text.xsd_files}
        with suppress(OSError), os.scandir(self._registry.folder / "carriers") as listing:
            paths.update(entry.path for entry in listing if not entry.name.startswith("."))
        stats: _Stats = {}
        for path in paths:
            with suppress(OSError):
                found = Path(path).stat()
                stats[path] = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        return stats

    def _readings(self) -> Iterator[Sample]:
        carriers = self.carriers
        for name, mapping in carriers.mappings.items():
            yield MAPPING_INFO, (name, mapping.version), 1
        for name in {*carriers.mappings, *carriers.broken}:
            yield MAPPING_BROKEN, (name,), name in carriers.broken
        yield MAPPING_BROKEN, (UNREGISTERED,), self._folder_fault is not None
