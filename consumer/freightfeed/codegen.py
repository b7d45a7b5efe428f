"""Writing a Python function as text, for the loops that run for every value of every invoice.

A mapping, or the record's schema, is fixed long before a file is read. A function that is written
for it has no calls from rule to rule and no branches for options that it does not use, which makes
it several times as fast as a tree of closures.

The generated source contains only text that is written in this package. Everything else, including
everything from a mapping or a file, is passed in as an object through `constant`.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")
Function = Callable[..., Any]
_Lines = list[Any]
"""Each is a statement, a block's first line with its body, or more lines of the same block."""

# Python allows only 20 nested loops and 200 nested brackets, and limits recursion too.
_MOST_BLOCKS, _MOST_PARTS = 12, 30


class Code:
    """One function, while it is being written."""

    def __init__(self, *parameters: str) -> None:
        self.parameters = parameters
        self._globals: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        """The name of each constant, by the object's id."""
        self._numbers = count()
        self._open: list[_Lines] = [[]]
        self._computed: dict[Hashable, tuple[str, _Lines]] = {}
        self._at_start: dict[Hashable, _Lines] = {}
        self._blocks = self._parts = 0
        self._function: Function | None = None

    @property
    def is_deep(self) -> bool:
        """Whether what is nested further must go into a function of its own."""
        return self._blocks >= _MOST_BLOCKS or self._parts >= _MOST_PARTS

    def part(self, write: Callable[[], str]) -> str:
        """The result of `write`, which counts as one level of nesting."""
        self._parts += 1
        result = write()
        self._parts -= 1
        return result

    def constant(self, value: object) -> str:
        """The name under which the function sees this object."""
        if id(value) not in self._names:
            name = self._names[id(value)] = f"k{next(self._numbers)}"
            self._globals[name] = value
        return self._names[id(value)]

    def call(self, function: Function, *arguments: str) -> str:
        return f"{self.constant(function)}({', '.join(arguments)})"

    def lazy(self, make: Callable[[], Function]) -> str:
        """The name of a function that is made when it is first called. Most never are."""

        def first_call(*arguments: Any) -> Any:
            function = self._globals[name] = make()
            return function(*arguments)

        name = f"k{next(self._numbers)}"
        self._globals[name] = first_call
        return name

    def variable(self, value: str | None = None) -> str:
        name = f"v{next(self._numbers)}"
        if value is not None:
            self.add(f"{name} = {value}")
        return name

    def add(self, statement: str) -> None:
        self._open[-1].append(statement)

    @contextmanager
    def block(self, first_line: str) -> Iterator[None]:
        body: _Lines = []
        self._open[-1].append((first_line, body))
        self._open.append(body)
        self._blocks += 1
        yield
        self._blocks -= 1
        self._open.pop()

    def once(self, key: Hashable, write: Callable[[], str]) -> str:
        """Compute `write`'s expression once. It must depend only on parameters, and not raise.

        A value that is wanted a second time is computed at the function's start, for both places.
        """
        if key not in self._computed:
            lines: _Lines = []
            self._open[-1].append(lines)
            self._open.append(lines)
            result = write()
            self._computed[key] = result if result.isidentifier() else self.variable(result), lines
            self._open.pop()
            return self._computed[key][0]
        name, lines = self._computed[key]
        if key not in self._at_start:
            self._at_start[key] = lines[:]
            lines.clear()
        return name

    def text(self) -> str:
        # A value enters `_computed` after the values that it uses, so this order is safe.
        start = [self._at_start[key] for key in self._computed if key in self._at_start]
        first_line = f"def generated({', '.join(self.parameters)}):"
        return "\n".join(_indented([(first_line, [start, self._open[0]])], ""))

    def build(self) -> Function:
        if self._function is None:
            exec(compile(self.text(), "<generated>", "exec"), self._globals)
            self._function = self._globals["generated"]
        return self._function


def _indented(lines: _Lines, indent: str) -> list[str]:
    found = []
    for line in lines:
        if isinstance(line, str):
            found.append(indent + line)
        elif isinstance(line, tuple):
            found += [indent + line[0], *_indented(line[1], indent + " ")]
        else:
            found += _indented(line, indent)
    return found


def with_room(function: Callable[[], T]) -> T:
    """Call the function where Python's stack has half a MiB free in one piece.

    CPython allocates its frame stack in 16 KiB chunks, and a generated function has so many
    variables that it can fill one. Each call that it makes would then allocate and free a chunk,
    which made X12 a third slower. This function's huge `co_stacksize` gets it a 1 MiB chunk.
    """
    return function()


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**16)
