"""Loading a mapping's XSD, with its includes and imports, from the registry alone."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree


class _Confined(etree.Resolver):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root.resolve()
        self.texts: list[bytes] = []
        self.refused: str | None = None

    def read(self, location: str) -> bytes:
        path = Path(location).resolve()
        if "://" in location or not path.is_relative_to(self.root) or not path.is_file():
            self.refused = f"{location} is not a file inside the registry"
            return b"<refused/>"
        self.texts.append(path.read_bytes())
        return self.texts[-1]

    def resolve(self, system_url: str | None, public_id: str | None, context: Any) -> Any:
        # Never None, which would let libxml2 open the address by itself.
        url = system_url or ""
        text = self.read(unquote(url.removeprefix("file://")))
        return self.resolve_string(text, context, base_url=url)


def load_xsd(path: Path, root: Path) -> tuple[etree.XMLSchema, list[bytes]]:
    """The schema and the text of all its files. Raises ValueError with the cause."""
    resolver = _Confined(root)
    parser = etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True)
    parser.resolvers.add(resolver)
    try:
        base = path.absolute().as_uri()
        schema = etree.XMLSchema(etree.fromstring(resolver.read(str(path)), parser, base_url=base))
    except (etree.XMLSyntaxError, etree.XMLSchemaParseError) as error:
        raise ValueError(resolver.refused or f"not a valid XSD: {error}") from None
    if resolver.refused:
        raise ValueError(resolver.refused)
    return schema, resolver.texts
