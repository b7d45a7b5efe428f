"""Printing. Data goes to standard output, and messages and progress to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text


def plain(value: object) -> str:
    """Text from outside, with all that a terminal would act on spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def _lines(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))


def show(text: str = "") -> None:
    """Print a result. Only line feeds keep their meaning; pass outside text through `plain`."""
    print(_lines(text))


def tell(message: str) -> None:
    print(_lines(message), file=sys.stderr)


def show_table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else plain(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=1)
        yield lambda share: progress.update(task, completed=share)
