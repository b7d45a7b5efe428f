"""What the code that reads one record keeps beside its values."""

from typing import Any

from freightfeed.limits import Limits


class Notes:
    """A file's nodes all have the same one, as `tree.notes`."""

    __slots__ = (
        *("_limits", "_most_built", "built", "has_written", "placeholders", "reads_marks"),
        *("slice", "spellings"),
    )

    def __init__(self, most_built: int, limits: Limits) -> None:
        self._most_built, self._limits = most_built, limits
        self.built = 0
        """About how many bytes the record's values take so far."""
        self.spellings: dict[str, Any] = {}
        """For each of the invoice's own amounts and weights, its `spelling_reader` and text."""
        self.placeholders: list[str] = []
        """A field's name for each time that it was absent because its text was a word like N/A."""
        self.reads_marks = False
        """Whether to look for a currency beside every amount."""
        self.has_written = False
        """Whether any amount is `Written`, and so waits to be settled."""
        self.slice: Any = None
        """The `Slice` that is being read, if the record is a long one."""

    def on_built(self, size: int) -> None:
        self.built += size
        if self.built > self._most_built:
            raise self._limits.exceeded("max_message_bytes", "the encoded record")
