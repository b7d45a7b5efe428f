"""Printing. Data goes to standard output, and messages and progress to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from rich.cells import cell_len, set_cell_size

from freightfeed.delivery.explaining.quoting import plain

__all__ = ["plain", "progress_bar", "show", "show_long_table", "show_table", "tell"]


def _lines(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))


def show(text: str = "") -> None:
    """Print a result, with every control character but the line feed escaped.

    Pass text from files or users through `plain` first, which escapes line feeds too.
    """
    print(_lines(text))


def tell(message: str) -> None:
    print(_lines(message), file=sys.stderr)


def show_table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """A row is one line however narrow the terminal, so that an id or a path can be copied."""
    listed = [tuple(row) for row in rows]
    show_long_table(tuple(columns), lambda: listed)


def show_long_table(columns: Sequence[str], rows: Callable[[], Iterable[Iterable[object]]]) -> None:
    """`rows` is called twice, to measure and then to print, so no row is kept in memory."""

    def lines() -> Iterator[list[str]]:
        for row in chain([columns], rows()):
            yield ["" if cell is None else plain(cell) for cell in row]

    widths = [0] * len(columns)
    for line in lines():
        widths = list(map(max, widths, map(cell_len, line)))
    for line in lines():
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console  # Slow to import, and a script does not need it.
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=1)
        yield lambda share: progress.update(task, completed=share)
