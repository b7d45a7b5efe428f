"""Changes of shape, as `shape diff` and `status` print them."""

from collections.abc import Iterable

from freightfeed.cli.terminal import plain, show, show_table
from freightfeed.delivery.explaining.wording import change_in_words
from freightfeed.shape.changes import Change


def show_changes(changes: Iterable[Change]) -> None:
    """Print the changes, the mapping lines that they touch, and the earlier files that had them."""
    changes = list(changes)
    if not changes:
        return
    typed = len({change.record_type for change in changes} - {None}) > 1
    show()
    show_table(
        ("Action", "Change", *["Type"] * typed, "Path or field", "Detail"),
        ((c.action, c.kind, *[c.record_type] * typed, c.path, change_in_words(c)) for c in changes),
    )
    if lines := dict.fromkeys(line for change in changes for line in change.mapping_lines):
        show("\nMapping lines to check:")
        show("\n".join(f"  {plain(line)}" for line in lines))
    if earlier := dict.fromkeys(name for change in changes for name in change.earlier):
        show("\nPublished while the evidence built up:")
        show("\n".join(f"  {plain(name)}" for name in earlier))
