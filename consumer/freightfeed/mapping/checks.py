"""What a mapping must satisfy beyond its models, checked once at load."""

import re
from datetime import date

from lxml import etree

from freightfeed.errors import ConfigError
from freightfeed.mapping import dialect, syntax, xpath
from freightfeed.mapping.canonical import (
    CHOICES,
    COUNTRY_FIELDS,
    INVOICE_FIELDS,
    LINE_FIELDS,
    SHIPMENT_FIELDS,
    Kind,
)
from freightfeed.mapping.countries import ALPHA_2
from freightfeed.mapping.document import Document, Key, dotted
from freightfeed.mapping.model import CodeCondition, Definition, Source
from freightfeed.mapping.resolved import MappedPath
from freightfeed.mapping.units import POUNDS_PER_UNIT

_NUMERIC: tuple[Kind, ...] = ("amount", "weight", "number")
_OPTION_KINDS: dict[str, tuple[Kind, ...]] = {
    "add": _NUMERIC,
    "implied_decimals": _NUMERIC,
    "decimal_separator": _NUMERIC,
    "thousands_separator": _NUMERIC,
    "negate_when": _NUMERIC,
    "min": _NUMERIC,
    "max": _NUMERIC,
    "unit": ("weight",),
    "date_formats": ("date",),
}
_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,6})?")
_NAME = r"[^\W\d][\w.\-]*"
_RECORD = re.compile(rf"/?(({_NAME}:)?{_NAME}/)*({_NAME}:)?{_NAME}")


def check(definition: Definition, document: Document) -> tuple[MappedPath, ...]:
    """Raise ConfigError for the first fault, else return every XPath of the mapping."""
    checker = _Checker(definition, document)
    checker.check_all()
    return tuple(checker.paths)


class _Checker:
    def __init__(self, definition: Definition, document: Document) -> None:
        self.definition = definition
        self.document = document
        self.paths: list[MappedPath] = []
        self.field = "record"
        self.scope: str | None = None

    def fault(self, key: Key, problem: str) -> ConfigError:
        return self.document.error(self.document.written(key), problem)

    def check_all(self) -> None:
        definition = self.definition
        self.check_names()
        self.unit(("default_unit",), definition.default_unit)
        self.condition(("skip_when",), definition.skip_when)
        self.condition(("negate_when",), definition.negate_when)
        self.condition(("shape", "record_type"), definition.shape.record_type)
        for name, source in definition.fields.items():
            self.field = name
            self.source(("fields", name), source, INVOICE_FIELDS[name], outermost=True)
        for index, lines in enumerate(definition.line_items):
            self.field, self.scope = "line_items", None
            self.elements(("line_items", index, "each"), lines.each)
            self.scope = lines.each
            self.members(("line_items", index), lines, LINE_FIELDS, "line_items.")
        for index, group in enumerate(definition.shipments):
            self.field, self.scope = "shipments", None
            self.condition(("shipments", index, "when"), group.when)
            for option in ("each", "starts_at", "ends_before"):
                if expression := getattr(group, option):
                    self.elements(("shipments", index, option), expression)
            self.scope = group.each or group.starts_at
            self.members(("shipments", index), group, SHIPMENT_FIELDS, "")
        mapped = {path.field for path in self.paths} | set(definition.fields)
        for name in definition.required:
            if name not in mapped and not (name == "scac" and definition.scac):
                raise self.document.error(("required",), f"{name} is required but not mapped")

    def check_names(self) -> None:
        scac = self.definition.scac
        if scac is not None and not re.fullmatch("[A-Za-z0-9_-]+", scac):
            raise self.fault(("scac",), "must be a code such as ABFS; a path goes under `fields`")
        for prefix, uri in self.definition.namespaces.items():
            if not re.fullmatch(r"(?!xml)[A-Za-z_][A-Za-z0-9_.-]*", prefix) or not uri:
                raise self.fault(("namespaces", prefix), "needs a prefix and a namespace URI")
        for name in self.definition.record:
            if not _RECORD.fullmatch(name):
                raise self.fault(("record",), "must be element names, such as Batch/Invoice")
            self.prefixes(("record",), name)
        for name, qualifier in self.definition.shape.qualifiers.items():
            if not re.fullmatch(f"@?{_NAME}", qualifier):
                raise self.fault(("shape", "qualifiers", name), "must be @attribute or a child")
        for name, table in self.definition.lookups.items():
            if len({(key.casefold(), value) for key, value in table.items()}) > len(
                {key.casefold() for key in table}
            ):
                raise self.fault(("lookups", name), "has keys that differ only in letter case")

    def members(self, key: Key, group: object, kinds: dict[str, Kind], prefix: str) -> None:
        for name, kind in kinds.items():
            if source := getattr(group, name):
                self.field = prefix + name
                self.source((*key, name), source, kind, outermost=True)

    def source(
        self, key: Key, source: Source, kind: Kind, *, outermost: bool = False, part: bool = False
    ) -> None:
        """`part` marks a unit or a part of a join, which is text whatever its field is."""
        for option, kinds in _OPTION_KINDS.items():
            if getattr(source, option) is not None and kind not in kinds:
                raise self.fault((*key, option), f"does not apply to {kind} values")
        self.unit((*key, "default_unit"), source.default_unit)
        if source.pick == "sum" and kind not in _NUMERIC:
            raise self.fault((*key, "pick"), f"{kind} values cannot be summed")
        if source.value is not None and source.unit:
            raise self.fault((*key, "unit"), "a constant weight is in pounds")
        if not outermost and (source.min, source.max) != (None, None):
            raise self.fault(key, "min and max belong on the field, not on one of its sources")
        choices = None if part else CHOICES.get(self.field.rpartition(".")[2])
        for option in ("value", "default"):
            if (constant := getattr(source, option)) is not None:
                self.constant((*key, option), constant, kind, choices)
                if not part:
                    self.iso_code((*key, option), constant)
        if source.lookup is not None:
            for code, value in self.table((*key, "lookup"), source.lookup).items():
                if value and choices:
                    self.constant(("lookups", source.lookup, code), value, kind, choices)
        self.condition((*key, "when"), source.when)
        self.condition((*key, "negate_when"), source.negate_when)
        if source.unit:
            self.source((*key, "unit"), source.unit, "text", part=True)
            self.unit_source((*key, "unit"), source.unit)
        if isinstance(source.path, str):
            self.expression((*key, "path"), source.path)
            if kind in _NUMERIC and xpath.computes_in_floats(source.path):
                problem = "XPath computes in floats; use `pick: sum`, `add` or `negate_when`"
                raise self.fault((*key, "path"), problem)
        else:
            for index, fallback in enumerate(source.path or ()):
                self.source((*key, "path", index), fallback, kind, part=part)
        for index, term in enumerate(source.add or ()):
            self.source((*key, "add", index), term, kind)
        for index, piece in enumerate(source.join or ()):
            self.source((*key, "join", index), piece, "text", part=True)

    def table(self, key: Key, name: str) -> dict[str, str]:
        if name not in self.definition.lookups:
            raise self.fault(key, f"no table {name} under lookups")
        return self.definition.lookups[name]

    def iso_code(self, key: Key, text: str) -> None:
        if self.field == "currency" and not re.fullmatch("[A-Za-z]{3}", text):
            raise self.fault(key, "must be a three-letter currency code")
        if self.field in COUNTRY_FIELDS and text.upper() not in ALPHA_2:
            raise self.fault(key, "must be an ISO 3166 country code")

    def unit(self, key: Key, unit: str | None) -> None:
        if unit is not None and unit.lower() not in POUNDS_PER_UNIT:
            raise self.fault(key, "must be a unit of weight, such as lb or kg")

    def unit_source(self, key: Key, unit: Source) -> None:
        """A unit taken for a path is absent from every file, so `default_unit` would replace it."""
        if isinstance(unit.path, str) and unit.path.lower() in POUNDS_PER_UNIT:
            problem = f"write {{value: {unit.path}}} for the unit, or ./{unit.path} for an element"
            raise self.fault(key, problem)
        if unit.lookup is None:
            self.unit((*key, "value"), unit.value)
            self.unit((*key, "default"), unit.default)
        for index, fallback in enumerate(unit.path if isinstance(unit.path, list) else ()):
            inherited = fallback.model_copy(update={"lookup": fallback.lookup or unit.lookup})
            self.unit_source((*key, "path", index), inherited)

    def constant(self, key: Key, text: str, kind: Kind, choices: tuple[str, ...] | None) -> None:
        if choices and text not in choices:
            raise self.fault(key, f"must be one of {', '.join(choices)}")
        if kind in _NUMERIC and not _NUMBER.fullmatch(text):
            raise self.fault(key, "must be a plain number, such as -12.50")
        if not text.strip():
            raise self.fault(key, "cannot be blank")
        if kind == "date":
            try:
                date.fromisoformat(text)
            except ValueError:
                raise self.fault(key, "must be a date such as 2026-03-04") from None

    def condition(self, key: Key, condition: str | CodeCondition | None) -> None:
        if isinstance(condition, CodeCondition):
            self.expression((*key, "path"), condition.path)
            self.condition((*key, "unless"), condition.unless)
            self.condition((*key, "ambiguous_when"), condition.ambiguous_when)
            if condition.lookup is not None:
                self.table((*key, "lookup"), condition.lookup)
        elif condition:
            if condition.lower() in ("true", "false") or condition in ("yes", "no"):
                problem = f"XPath takes {condition} for an element's name; write true() or false()"
                raise self.fault(key, problem)
            self.expression(key, condition)

    def elements(self, key: Key, expression: str) -> None:
        self.expression(key, expression)
        last = (xpath.location_steps(expression) or [""])[-1]
        if not xpath.selects_nodes(expression) or last.startswith(("@", "text(")):
            raise self.fault(key, "must select elements")

    def prefixes(self, key: Key, expression: str) -> None:
        for token in syntax.tokens(expression):
            prefix = token.text.rpartition(":")[0]
            if token.kind == "name" and prefix not in ("", "xml", *self.definition.namespaces):
                raise self.fault(key, f"the prefix {prefix} is not under namespaces")

    def expression(self, key: Key, expression: str) -> None:
        namespaces = dialect.prefixes(self.definition.namespaces)
        try:
            self.prefixes(key, expression)
            # libxml2 finds a wrong call only when it is reached, so reach each one now.
            calls = [f"self::*[{call}]" for call in xpath.function_calls(expression)]
            for trial in (expression, *calls):
                compiled = etree.XPath(
                    dialect.translate(trial), namespaces=namespaces, regexp=False
                )
                compiled(etree.Element("trial"))
        except (ValueError, etree.XPathError) as error:
            raise self.fault(key, f"bad XPath: {error}") from None
        written = self.document.written(key)
        file, line = self.document.place(written)
        self.paths.append(
            MappedPath(
                field=self.field,
                key=dotted(written),
                xpath=expression,
                scope=self.scope,
                file=file,
                line=line,
            )
        )
