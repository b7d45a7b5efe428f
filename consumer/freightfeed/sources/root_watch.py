"""Remembering which roots are down, so that their files do not each wait for a timeout."""

from freightfeed.clock import Clock
from freightfeed.errors import Outage
from freightfeed.sources.roots import Sources

_HANGING_SECONDS = 15  # A lost network mount never answers, not even with an error.


class RootWatch:
    """Each root is probed from a thread of its own. Any thread may read the results."""

    def __init__(self, sources: Sources, clock: Clock) -> None:
        self._sources = sources
        self._clock = clock
        self._failed: dict[str, Outage] = {}
        self._asked_at: dict[str, float] = {}

    def probe(self, root: str) -> None:
        """Raises Outage."""
        self._asked_at[root] = self._clock.monotonic()
        try:
            self._sources.probe(root)
            self._failed.pop(root, None)
        except Outage as outage:
            self._failed[root] = Outage("storage", outage.detail, root)
            raise
        finally:
            del self._asked_at[root]

    def hanging(self) -> dict[str, Outage]:
        return {
            root: Outage("storage", f"{root}: it does not answer", root)
            for root, asked_at in self._asked_at.copy().items()
            if self._clock.monotonic() - asked_at > _HANGING_SECONDS
        }

    def outage_at(self, uri: str) -> Outage | None:
        outages = self.hanging() | self._failed
        return outages.get(self._sources.root_of(uri) or "") if outages else None
