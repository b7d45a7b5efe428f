"""The members of a file that hold data which the mapping does not read."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from freightfeed.inputs.layouts import Layout, of_the_rest

_MOST_LAYOUTS, _MOST_NAMED, _LONGEST_NAME = 100, 5, 300


@dataclass(slots=True)
class Unread:
    """The unread members that share one layout."""

    layout: Layout
    count: int = 0
    places: list[str] = field(default_factory=list)
    """Where the first few members are, such as `member 'march/list.csv'` or `document 2`."""

    @property
    def sentence(self) -> str:
        more = self.count - len(self.places)
        places = ", ".join(self.places) + f" and {more} more" * (more > 0)
        return f"The mapping does not read {places} ({self.layout.description})."


@dataclass(slots=True)
class UnreadMembers:
    _by_digest: dict[str, Unread] = field(default_factory=dict)
    _rest: Unread | None = None

    def __iter__(self) -> Iterator[Unread]:
        yield from self._by_digest.values()
        if self._rest:
            yield self._rest

    def add(self, layout: Layout, member: str | None, document: int | None = None) -> None:
        """`document` counts from 1, and is given where several documents follow each other."""
        if layout.digest in self._by_digest or len(self._by_digest) < _MOST_LAYOUTS:
            unread = self._by_digest.setdefault(layout.digest, Unread(layout))
        else:
            combined = of_the_rest(self._rest.layout if self._rest else None, layout)
            unread = self._rest = self._rest or Unread(combined)
            unread.layout = combined
        unread.count += 1
        if len(unread.places) < _MOST_NAMED:
            named = member and f"member {member[-_LONGEST_NAME:]!r}"
            numbered = f"document {document}" if document else None
            unread.places.append(" of ".join(filter(None, (numbered, named))))
