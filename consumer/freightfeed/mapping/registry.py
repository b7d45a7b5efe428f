"""Finding mappings by name, and resolving what they extend."""

from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from freightfeed.errors import ConfigError, refusal_for_bug
from freightfeed.mapping.document import Document, Key, read_document
from freightfeed.mapping.inheritance import extending
from freightfeed.mapping.loader import Loader, of_formats
from freightfeed.mapping.resolved import Mapping
from freightfeed.mapping.sources import listed
from freightfeed.mapping.xsd import read_inside

_SUFFIXES = (".yaml", ".yml")
_FORMATS = Path(str(files("freightfeed") / "data" / "formats"))
FileContents = dict[Path, bytes | None]
"""None stands for a file that is not there."""


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (OSError, ValueError):
        return None


def _mapping_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*")) if path.suffix in _SUFFIXES}


def built_in_formats() -> dict[str, Path]:
    return _mapping_files(_FORMATS)


@dataclass(frozen=True, slots=True, eq=False)
class Carriers:
    """The carriers' mappings, as they were when the registry was read."""

    mappings: dict[str, Mapping]
    broken: dict[str, str] = field(default_factory=dict)
    """The error of each mapping that does not load. A service may still run an earlier version."""
    bases: set[str] = field(default_factory=set)
    """The mappings, loaded or broken, that another mapping extends or lists under `formats`."""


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

    def require_carrier_files(self) -> dict[str, Path]:
        """Like `carrier_files`, but raises ConfigError if there are none, as in a wrong folder."""
        paths = self.carrier_files()
        if not paths:
            raise ConfigError(
                f"no mappings in {self.folder / 'carriers'}; "
                "set FREIGHTFEED_REGISTRY or --registry to the folder that holds carriers/"
            )
        return paths

    def each_carrier(self) -> Carriers:
        """Load every carrier's mapping. Raises ConfigError only if there is no mapping file."""
        resolver, found = _Resolver(), Carriers({})
        paths = self.require_carrier_files()
        for carrier, path in paths.items():
            try:
                found.mappings[carrier] = resolver.load(path)
            except ConfigError as error:
                found.broken[carrier] = str(error)
            except Exception as error:
                found.broken[carrier] = f"{path.name}: {refusal_for_bug(error).detail}"
        found.bases.update(name for name, path in paths.items() if path in resolver.bases)
        return found

    def find(self, name: str) -> Mapping:
        """The mapping that `name` stands for: a YAML file, a carrier or a built-in format."""
        return load_mapping(self._path_of(name))

    def find_with_files(self, name: str) -> tuple[Mapping, FileContents]:
        """Like `find`, but also return the contents of every file that the mapping depends on.

        That includes files that do not exist, but would change the mapping if they were created.
        """
        resolver = _Resolver()
        resolver.note_files_named(name, self.folder / "carriers")
        mapping = resolver.load(self._path_of(name))
        for each in mapping.each_format:
            resolver.files |= {Path(place): text for place, text in each.text.xsd_files.items()}
        return mapping, resolver.files

    def _path_of(self, name: str) -> Path:
        if name.lower().endswith(_SUFFIXES):
            return Path(name)
        known = built_in_formats() | self.carrier_files()
        if name not in known:
            raise ConfigError(
                f"{name} is not a YAML file, a carrier in {self.folder / 'carriers'} or a built-in "
                f"format. Known: {', '.join(known)}"
            )
        return known[name]


def load_mapping(path: Path) -> Mapping:
    return _Resolver().load(path)


class _Resolver:
    """Loads mappings, and looks at each folder and each base only once."""

    def __init__(self) -> None:
        self._loader = Loader()
        self._files_in = cache(_mapping_files)
        self.bases: dict[Path, Document] = {}
        self.files: FileContents = {}
        """Every file that was read or looked for, with the content that it had the first time."""

    def note_files_named(self, name: str, folder: Path) -> None:
        for path in (folder / (name + suffix) for suffix in _SUFFIXES):
            if path not in self.files:
                self.files[path] = content_of(path)

    def load(self, path: Path) -> Mapping:
        root = path.parent.parent if path.parent.name == "carriers" else path.parent
        document = self._resolve(path, ())
        load = partial(self._loader.load, folder=str(path.parent), read=partial(read_inside, root))
        if document.data.get("formats") is None:
            return load(path.stem, document)
        each = self._each_format(path, document)
        return of_formats([load(path.stem, own, format_name=name) for name, own in each.items()])

    def _each_format(self, path: Path, document: Document) -> dict[str, Document]:
        """A document for each name under `formats`: that format, extended by the carrier's keys."""
        data = dict(document.data)
        names, key = listed(data.pop("formats")), ("formats",)
        if not (names and all(isinstance(name, str) for name in names)):
            raise document.error(key, "must be a list of mappings' names, such as [ubl, x12]")
        if len(set(names)) < len(names):
            raise document.error(key, "names a format twice")
        if "record" in data:
            raise document.error(key, "cannot be combined with `extends` or `record`; remove them")
        each = {name: self._base(path, name, document, key, ()) for name in names}
        for name, base in each.items():
            if base.data.get("formats") is not None:
                raise document.error(key, f"{name} has `formats` itself; list its formats here")
        own = Document(data, document.places)
        return {name: extending(own, base) for name, base in each.items()}

    def _resolve(self, path: Path, extended_by: tuple[Path, ...]) -> Document:
        is_found_by_name = extended_by or path.parent.name == "carriers"
        if is_found_by_name and all(path.with_suffix(suffix).exists() for suffix in _SUFFIXES):
            raise ConfigError(f"{path.parent} has two mappings named {path.stem}")
        try:
            text = path.read_bytes()
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        self.files.setdefault(path, text)
        document = read_document(text, str(Path(path.parent.name, path.name)))
        name = document.data.get("extends")
        if not isinstance(name, str):
            return document
        return extending(document, self._base(path, name, document, ("extends",), extended_by))

    def _base(
        self, path: Path, name: str, document: Document, key: Key, extended_by: tuple[Path, ...]
    ) -> Document:
        self.note_files_named(name, path.parent)
        folders = [path.parent] * (name != path.stem) + [_FORMATS, _FORMATS / "bases"]
        base = next(filter(None, (self._files_in(folder).get(name) for folder in folders)), None)
        if base is None:
            formats = ", ".join(built_in_formats())
            raise document.error(key, f"{name} is not in this folder, nor one of {formats}")
        if base in extended_by:
            raise document.error(key, f"this is circular, since {name} extends this mapping")
        if base not in self.bases:
            self.bases[base] = self._resolve(base, (*extended_by, path))
        return self.bases[base]
