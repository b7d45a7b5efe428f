"""The registry's mappings, if the console was given one. They are reloaded after an edit."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import Carriers, Registry
from freightfeed.mapping.resolved import Mapping

_PATIENCE_SECONDS = 0.3


class MappingLookup(NamedTuple):
    mapping: Mapping | None
    why_not: str = ""


class LoadedRegistry(NamedTuple):
    """The registry at one moment."""

    carriers: Carriers
    problem: str = ""
    """Why the registry could not be loaded at all. Empty if it was loaded."""

    @property
    def names(self) -> set[str]:
        return {*self.carriers.mappings, *self.carriers.broken}

    def of(self, carrier: str | None) -> MappingLookup:
        if mapping := self.carriers.mappings.get(carrier or ""):
            return MappingLookup(mapping)
        if fault := self.carriers.broken.get(carrier or ""):
            return MappingLookup(None, f"The mapping does not load: {fault}")
        why_not = self.problem or "The console's registry has no mapping for this carrier."
        return MappingLookup(None, why_not)


class Mappings:
    def __init__(self, folder: Path | None) -> None:
        self.latest = LoadedRegistry(
            Carriers({}), "The console has no registry: start it with --registry."
        )
        self._registry = Registry(folder) if folder else None
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None
        self._stamps = self._file_stamps()
        self._read()

    def refresh(self, patience: float | None = _PATIENCE_SECONDS) -> None:
        """Reload the mappings in a thread if a file has changed, and wait up to `patience` seconds.

        Hundreds of mappings take seconds to load. Until they have, pages show the earlier mappings.
        """
        stamps = self._file_stamps()
        with self._lock:
            if stamps == self._stamps or (self._reader and self._reader.is_alive()):
                return
            self._stamps = stamps
            reader = self._reader = threading.Thread(target=self._read, daemon=True)
            reader.start()
        reader.join(patience)

    def _file_stamps(self) -> object:
        with suppress(ConfigError, OSError):
            files = self._registry.carrier_files() if self._registry else {}
            stats = ((name, path.stat()) for name, path in files.items())
            return [(name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in stats]
        return None

    def _read(self) -> None:
        if self._registry:
            try:
                self.latest = LoadedRegistry(self._registry.each_carrier())
            except (ConfigError, OSError) as error:
                self.latest = LoadedRegistry(Carriers({}), f"The registry cannot be read: {error}")
