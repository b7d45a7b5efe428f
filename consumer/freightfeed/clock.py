"""The time, as an object that a test can replace."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        """Seconds that only go forward, for durations."""
        return time.monotonic()
