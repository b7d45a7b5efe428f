"""Loading a mapping's XSD, with its includes and imports, from the registry alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree

ReadFile = Callable[[str], bytes | None]
"""Gives the file at a location, or None if that may not be read."""


def read_inside(root: Path, location: str) -> bytes | None:
    path = Path(location).resolve()
    is_inside = "://" not in location and path.is_relative_to(root.resolve())
    return path.read_bytes() if is_inside and path.is_file() else None


class _ConfinedResolver(etree.Resolver):
    """Gives libxml2 only what `read` allows, and notes each file and the last refusal."""

    def __init__(self, read: ReadFile) -> None:
        super().__init__()
        self._read = read
        self.files: list[tuple[str, bytes]] = []
        self.refused: str | None = None

    def read(self, location: str) -> bytes:
        text = self._read(location)
        if text is None:
            self.refused = f"{location} is not a file inside the registry"
            return b"<refused/>"
        self.files.append((location, text))
        return text

    def resolve(self, system_url: str | None, public_id: str | None, context: Any) -> Any:
        # Never return None, because libxml2 would then open the address by itself.
        url = system_url or ""
        text = self.read(unquote(url.removeprefix("file://")))
        return self.resolve_string(text, context, base_url=url)


def load_xsd(
    folder: str, name: str, read: ReadFile
) -> tuple[etree.XMLSchema, list[tuple[str, bytes]]]:
    """The schema, and the location and text of each of its files. Raises ValueError."""
    path, resolver = Path(folder, name), _ConfinedResolver(read)
    parser = etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True)
    parser.resolvers.add(resolver)
    try:
        base = path.absolute().as_uri()
        schema = etree.XMLSchema(etree.fromstring(resolver.read(str(path)), parser, base_url=base))
    except (etree.XMLSyntaxError, etree.XMLSchemaParseError) as error:
        raise ValueError(resolver.refused or f"not a valid XSD: {error}") from None
    if resolver.refused:
        raise ValueError(resolver.refused)
    return schema, resolver.files
