"""A watcher's copy of its keys on the state topic."""

from collections.abc import Iterator

from freightfeed.watch.entries import Forgotten, Gone, Members, Scanned, Value, WatchedFile


class _Index(dict[str, list[str]]):
    def remove(self, name: str, item: str) -> None:
        self[name].remove(item)
        if not self[name]:
            del self[name]


class Memory:
    def __init__(self) -> None:
        self.files: dict[str, WatchedFile] = {}
        """By key, under any root: a file that moves between roots is still known."""
        self.scanned: dict[str, Scanned] = {}
        """By root."""
        self.forgotten: dict[str, Forgotten] = {}
        """By carrier."""
        self.gone: set[str] = set()
        """The SHA-256 of each file that is no longer remembered in full."""
        self.member_pages: dict[str, Members] = {}
        """By key."""
        self._by_uri, self._by_content = _Index(), _Index()
        self._pages_by_archive, self._archives_by_member = _Index(), _Index()

    def put(self, key: str, value: Value | None) -> None:
        """Take in a message. None deletes."""
        if isinstance(value, Scanned):
            self.scanned[value.root] = value
        elif isinstance(value, Forgotten):
            self.forgotten[value.carrier] = value
        elif isinstance(value, Gone):
            self.gone.add(value.sha256)
        elif value is None:
            if old := self.files.pop(key, None) or self.member_pages.pop(key, None):
                for index, name, item in self._index_entries(key, old):
                    index.remove(name, item)
        else:
            if key not in self.files and key not in self.member_pages:
                for index, name, item in self._index_entries(key, value):
                    index.setdefault(name, []).append(item)
            if isinstance(value, Members):
                self.member_pages[key] = value
            else:
                self.files[key] = value

    def at(self, uri: str) -> list[WatchedFile]:
        """Each content that this name has had."""
        return [self.files[key] for key in self._by_uri.get(uri, ())]

    def with_content(self, sha256: str | None) -> list[WatchedFile]:
        return [self.files[key] for key in self._by_content.get(sha256 or "", ())]

    def parts_of(self, sha256: str) -> set[str]:
        """An archive's members, or else the content itself."""
        pages = (self.member_pages[key] for key in self._pages_by_archive.get(sha256, ()))
        return {member for page in pages for member in page.members} or {sha256}

    def archives_with(self, member: str) -> list[str]:
        return self._archives_by_member.get(member, [])

    def _index_entries(
        self, key: str, value: WatchedFile | Members
    ) -> Iterator[tuple[_Index, str, str]]:
        if isinstance(value, Members):
            yield self._pages_by_archive, value.archive, key
            yield from ((self._archives_by_member, each, value.archive) for each in value.members)
            return
        yield self._by_uri, value.uri, key
        if value.sha256:
            yield self._by_content, value.sha256, key
