"""The registry's mappings, if the console was given one. Each is read when a page needs it."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import Registry, load_mapping
from freightfeed.mapping.resolved import Mapping


class MappingLookup(NamedTuple):
    mapping: Mapping | None
    why_not: str = ""


class Mappings:
    def __init__(self, folder: Path | None) -> None:
        self._registry = Registry(folder) if folder else None

    def carriers(self) -> list[str]:
        with suppress(ConfigError, OSError):
            return list(self._registry.carrier_files()) if self._registry else []
        return []

    def of(self, carrier: str | None) -> MappingLookup:
        if self._registry is None:
            return MappingLookup(None, "The console has no registry: start it with --registry.")
        try:
            files = self._registry.require_carrier_files()
            if carrier not in files:
                return MappingLookup(
                    None, "The console's registry has no mapping for this carrier."
                )
            # A mapping may extend any other, so a change to any has it read again.
            stats = (path.stat() for path in files.values())
            file_stamps = tuple((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats)
            return MappingLookup(_load(files[carrier], file_stamps))
        except (ConfigError, OSError) as error:
            return MappingLookup(None, f"The mapping does not load: {error}")


@lru_cache(maxsize=32)
def _load(path: Path, file_stamps: object) -> Mapping:
    """`file_stamps` is only part of the cache's key."""
    return load_mapping(path)
