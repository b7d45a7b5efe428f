"""Reading announced files from storage."""

from freightfeed.sources.describe import describe
from freightfeed.sources.fetched import Fetched
from freightfeed.sources.roots import Sources

__all__ = ["Fetched", "Sources", "describe"]
