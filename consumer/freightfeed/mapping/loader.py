"""Turning a document into a `Mapping`, once it has been merged with its bases.

Hundreds of carriers extend one format and change a line or two. So each section of a document,
such as `line_items` or one of the `fields`, is validated and checked only the first time.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from freightfeed.mapping.checks import CheckedSections, check
from freightfeed.mapping.document import Document, without_nulls
from freightfeed.mapping.language import Language
from freightfeed.mapping.model import Definition
from freightfeed.mapping.resolved import MappedPath, Mapping, MappingText, OpenQuestion
from freightfeed.mapping.validation_errors import explain
from freightfeed.mapping.xsd import ReadFile, load_xsd

_SectionName = tuple[str, ...]
"""A top-level key such as `("line_items",)`, or one field such as `("fields", "bill_date")`."""


class _Section(NamedTuple):
    model: Any
    plain: Any
    """The section as JSON data for hashing, or None if it only repeats the default."""


class Loader:
    """Use a new one each time the registry is read: its caches assume that no file changes."""

    def __init__(self) -> None:
        self._sections: dict[tuple[_SectionName, str], _Section] = {}
        self._checked: CheckedSections = {}

    def load(
        self,
        name: str,
        document: Document,
        folder: str,
        read: ReadFile,
        format_name: str | None = None,
    ) -> Mapping:
        """The mapping's `xsd` path is relative to `folder`, and `read` reads the schema's files."""
        definition, plain = self._validate(document)
        language = Language(definition)
        paths = check(language, document, self._checked)
        xsd = None
        xsd_files: list[tuple[str, bytes]] = []
        if definition.xsd:
            try:
                xsd, xsd_files = load_xsd(folder, definition.xsd, read)
            except ValueError as error:
                raise document.error(("xsd",), str(error)) from None
        file, line = document.place(("record",))
        return Mapping(
            name=name,
            record=MappedPath(field="record", key="record", file=file, line=line),
            version=_digest(plain, *(text for _, text in xsd_files))[:12],
            plan=_digest(plain | {"scac": bool(definition.scac)}),
            language=language,
            paths=paths,
            questions=tuple(
                OpenQuestion(*document.place(("questions", key)), key, question.ask)
                for key, question in definition.questions.items()
            ),
            xsd=xsd,
            text=MappingText(name, document.data, folder, dict(xsd_files), format_name),
            format=format_name,
        )

    def load_texts(self, texts: list[MappingText]) -> Mapping:
        """Rebuild a mapping that another process loaded, without reading its files again."""
        return of_formats(list(map(self._load_text, texts)))

    def _load_text(self, text: MappingText) -> Mapping:
        # The text no longer says what was inherited. Two checks apply only to a mapping's own keys,
        # and have already passed, so mark those keys as inherited.
        own, base = ("own", 1), ("inherited", 1)
        document = Document(text.data, {(): own, ("lookups",): base, ("unreadable_when",): base})
        mapping = self.load(text.name, document, text.folder, text.xsd_files.get, text.format)
        # Drop the text: each is a full copy of its format, too large to keep for every carrier.
        return replace(mapping, text=MappingText(text.name, {}, text.folder, {}))

    def _validate(self, document: Document) -> tuple[Definition, dict[str, Any]]:
        """Return the validated model, and the same as JSON data for hashing.

        A section that was validated before is passed in as its model, so Pydantic skips it.
        """
        written = _split(document.data)
        keys = {section: (section, json.dumps(data)) for section, data in written.items()}
        new = [section for section, key in keys.items() if key not in self._sections]
        given = {section: without_nulls(written[section]) for section in new}
        given |= {s: self._sections[key].model for s, key in keys.items() if s not in given}
        try:
            definition = Definition.model_validate(_join({s: given[s] for s in written}))
        except ValidationError as error:
            raise explain(error, document) from None
        models = _split(dict(definition))
        include = _join({section: True for section in new if section != ("extends",)})
        plain = _split(definition.model_dump(mode="json", include=include, exclude_defaults=True))
        for section in new:
            self._sections[keys[section]] = _Section(models[section], plain.get(section))
        whole = {section: self._sections[key].plain for section, key in keys.items()}
        return definition, _join({s: data for s, data in whole.items() if data is not None})


def of_formats(each: list[Mapping]) -> Mapping:
    """Combine the mappings of a carrier's formats into the carrier's one mapping."""
    if each[0].format is None:
        return each[0]
    version = _digest({"formats": [(mapping.format, mapping.version) for mapping in each]})[:12]
    return replace(each[0], version=version, format=None, formats=tuple(each))


def _split(data: dict[str, Any]) -> dict[_SectionName, Any]:
    sections: dict[_SectionName, Any] = {}
    for name, value in data.items():
        inner = value if name == "fields" and isinstance(value, dict) else {}
        entries: dict[_SectionName, Any] = {(name, k): v for k, v in inner.items() if v is not None}
        if value is not None:
            sections |= entries or {(name,): value}
    return sections


def _join(sections: dict[_SectionName, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for (*outer, name), value in sections.items():
        (data.setdefault(outer[0], {}) if outer else data)[name] = value
    return data


def _digest(plain: dict[str, Any], *texts: bytes) -> str:
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode() + b"".join(texts)).hexdigest()
