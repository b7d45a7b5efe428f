"""Finding mappings by name, and resolving what they extend."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from freightfeed.errors import ConfigError
from freightfeed.mapping import model
from freightfeed.mapping.checks import check
from freightfeed.mapping.document import Document, read_document, without_nulls
from freightfeed.mapping.faults import explain
from freightfeed.mapping.inheritance import extending
from freightfeed.mapping.language import Language
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.mapping.xsd import load_xsd

_SUFFIXES = (".yaml", ".yml")
_FORMATS = Path(str(files("freightfeed") / "data" / "formats"))


def _mapping_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix in _SUFFIXES and found.setdefault(path.stem, path) != path:
            raise ConfigError(f"{folder} has two mappings named {path.stem}")
    return found


def built_in_formats() -> dict[str, Path]:
    return _mapping_files(_FORMATS)


class Registry:
    """The folder that holds `carriers/`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def carrier_files(self) -> dict[str, Path]:
        if self.folder.name == "carriers" and _mapping_files(self.folder):
            raise ConfigError(
                f"the registry is the folder that holds carriers/: {self.folder.parent}, "
                f"not {self.folder}"
            )
        return _mapping_files(self.folder / "carriers")

    def some_carrier_files(self) -> dict[str, Path]:
        """For work that a wrong folder would leave undone: none at all is a ConfigError."""
        paths = self.carrier_files()
        if not paths:
            raise ConfigError(
                f"no mappings in {self.folder / 'carriers'}; "
                "set FREIGHTFEED_REGISTRY or --registry to the folder that holds carriers/"
            )
        return paths

    def carriers(self) -> dict[str, Mapping]:
        """Every carrier's mapping. One that is wrong, or none at all, is a ConfigError."""
        return {carrier: load_mapping(path) for carrier, path in self.some_carrier_files().items()}

    def find(self, name: str) -> Mapping:
        """The mapping that `name` stands for: a YAML file, a carrier or a built-in format."""
        if name.lower().endswith(_SUFFIXES):
            return load_mapping(Path(name))
        known = built_in_formats() | self.carrier_files()
        if name not in known:
            raise ConfigError(
                f"{name} is no YAML file, carrier in {self.folder / 'carriers'} or built-in "
                f"format. Known: {', '.join(known)}"
            )
        return load_mapping(known[name])


def load_mapping(path: Path) -> Mapping:
    document = _resolve(path, ())
    try:
        definition = model.Definition.model_validate(without_nulls(document.data))
    except ValidationError as error:
        raise explain(error, document) from None
    language = Language(definition)
    paths = check(language, document)
    resolved = definition.model_dump(mode="json", exclude={"extends"}, exclude_defaults=True)
    digest = hashlib.sha256(json.dumps(resolved, sort_keys=True).encode())
    xsd = None
    if definition.xsd:
        root = path.parent.parent if path.parent.name == "carriers" else path.parent
        try:
            xsd, texts = load_xsd(path.parent / definition.xsd, root)
        except ValueError as error:
            raise document.error(("xsd",), str(error)) from None
        digest.update(b"".join(texts))
    version = digest.hexdigest()[:12]
    file, line = document.place(("record",))
    record = MappedPath(field="record", key="record", file=file, line=line)
    return Mapping(
        name=path.stem,
        record=record,
        version=version,
        language=language,
        paths=paths,
        xsd=xsd,
    )


def _resolve(path: Path, extended_by: tuple[Path, ...]) -> Document:
    try:
        document = read_document(path.read_bytes(), str(Path(path.parent.name, path.name)))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    name = document.data.get("extends")
    if not isinstance(name, str):
        return document
    neighbours = _mapping_files(path.parent)
    neighbours.pop(path.stem, None)
    base = (_mapping_files(_FORMATS / "bases") | built_in_formats() | neighbours).get(name)
    if base is None:
        formats = ", ".join(built_in_formats())
        raise document.error(("extends",), f"{name} is not in this folder, nor one of {formats}")
    if base in extended_by:
        raise document.error(("extends",), f"{name} extends this mapping in turn")
    return extending(document, _resolve(base, (*extended_by, path)))
