"""What one source of a value must satisfy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from freightfeed.errors import ConfigError
from freightfeed.mapping.countries import ALPHA_2
from freightfeed.mapping.document import Document, Key, dotted
from freightfeed.mapping.language import Language
from freightfeed.mapping.resolved import MappedPath, Role
from freightfeed.mapping.sources import CodeCondition, Source
from freightfeed.mapping.units import UNITS
from freightfeed.record.fields import MEASURES, MONEY, NUMERIC, Field, Kind, factor_of
from freightfeed.xpath.analysis import computes_in_floats, table_of
from freightfeed.xpath.syntax import Expression, Path, Step, parts, then
from freightfeed.xpath.types import NODES, type_of

_OPTION_KINDS: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(("add", "multiply", "negate_when", "min", "max", "implied_decimals"), NUMERIC),
    **dict.fromkeys(("decimal_separator", "thousands_separator"), NUMERIC),
    "unit": MEASURES,
    "currency_at": MONEY,
    "date_formats": ("date",),
}
_NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,6})?"
_CONSTANTS: dict[Kind, tuple[str, str]] = {
    **dict.fromkeys(NUMERIC, (_NUMBER, "a plain number, such as -12.50")),
    "count": ("-?[0-9]{1,9}", "a whole number"),
    "currency": ("[A-Za-z]{3}", "a three-letter currency code"),
    "boolean": ("true|false", "true or false"),
}
_TEXT = Field("", "text", "")


class PathContext(NamedTuple):
    """Where in the mapping a path is used."""

    field: str
    """The field that it feeds."""
    scope: Path
    """The path from the record to the nodes at which this path starts."""
    role: Role = "value"

    def for_role(self, role: Role) -> "PathContext":
        """Set the role, unless one is set: a `when` inside a `unit` keeps the role `unit`."""
        return PathContext(self.field, self.scope, role) if self.role == "value" else self


class TableUse(NamedTuple):
    """A key of the mapping that names a lookup table."""

    key: Key
    table: str
    field: Field | None = None
    """The field that gets the table's values unchanged, so that they must fit it."""


class SourceChecker:
    """Each method checks the part that it is named for, and raises ConfigError at its key."""

    def __init__(self, language: Language, document: Document) -> None:
        self.language = language
        self.definition = language.definition
        self.document = document
        self.paths: list[MappedPath] = []
        self.table_uses: list[TableUse] = []

    def fault(self, key: Key, problem: str) -> ConfigError:
        return self.document.error(self.document.written_key(key), problem)

    def source(
        self,
        key: Key,
        source: Source,
        field: Field,
        context: PathContext,
        *,
        outermost: bool = False,
        above: tuple[tuple[Key, Source], ...] = (),
    ) -> None:
        """`above` has the sources that hold this one and pass options down, innermost first."""
        self.options(key, source, field, outermost)
        chain = ((key, source), *above)
        if source.flag:
            field, chain = _TEXT, ()  # Its text is only quoted, so it need not fit the field.
            context = context.for_role("flag")
        if source.lookup is not None:
            self.table_uses.append(TableUse((*key, "lookup"), source.lookup, field))
        self.condition((*key, "when"), source.when, context.for_role("choice"))
        self.condition((*key, "negate_when"), source.negate_when, context.for_role("sign"))
        if source.unit:
            self.source((*key, "unit"), source.unit, _TEXT, context.for_role("unit"))
            self.unit_source((*key, "unit"), source.unit, field.kind)
        if isinstance(source.path, str):
            tree = self.path((*key, "path"), source.path, context)
            if field.kind in NUMERIC and computes_in_floats(tree):
                problem = "XPath computes in floats; use `pick: sum`, `add` or `multiply`"
                raise self.fault((*key, "path"), problem)
            if (table := table_of(tree)) and not any(each.lookup for _, each in chain):
                self.table_uses.append(TableUse((*key, "path"), table, field))
            if field.kind in MONEY and type_of(tree) == NODES:
                beside = PathContext(context.field, then(context.scope, tree), "currency")
                self.currency_paths(chain, beside)
        else:
            for index, fallback in enumerate(source.path or ()):
                self.source((*key, "path", index), fallback, field, context, above=chain)
        for index, term in enumerate(source.add or ()):
            self.source((*key, "add", index), term, field, context, above=chain)
        for index, factor in enumerate(source.multiply or ()):
            self.source((*key, "multiply", index), factor, factor_of(field), context, above=chain)
        for index, piece in enumerate(source.join or ()):
            self.source((*key, "join", index), piece, _TEXT, context)

    def options(self, key: Key, source: Source, field: Field, outermost: bool) -> None:
        kind = field.kind
        for option, kinds in _OPTION_KINDS.items():
            if getattr(source, option) is not None and kind not in kinds:
                raise self.fault((*key, option), f"does not apply to {kind} values")
        self.unit((*key, "default_unit"), source.default_unit, kind if kind in UNITS else "weight")
        if source.pick == "sum" and kind not in NUMERIC:
            raise self.fault((*key, "pick"), f"{kind} values cannot be summed")
        if source.pick == "join" and kind not in ("text", "prose"):
            raise self.fault((*key, "pick"), f"{kind} values cannot be joined")
        if source.value is not None and source.unit:
            problem = "a `value` takes no unit; write it in the field's unit, such as pounds"
            raise self.fault((*key, "unit"), problem)
        if source.check_plausibility is not None and not (field.role or field.limits):
            raise self.fault((*key, "check_plausibility"), "this field has no such check")
        if not outermost and (source.min, source.max) != (None, None):
            raise self.fault(key, "min and max belong on the field, not on one of its sources")
        for option in ("value", "default"):
            if (constant := getattr(source, option)) is not None:
                self.constant((*key, option), constant, field)

    def currency_paths(self, chain: tuple[tuple[Key, Source], ...], context: PathContext) -> None:
        for key, owner in (*chain, ((), self.definition)):
            if owner.currency_at is not None:
                for index, path in enumerate(owner.currency_at):
                    self.path((*key, "currency_at", index), path, context)
                return
        self.paths[-1] = replace(self.paths[-1], role="amount")  # That is the amount's own path.

    def unit(self, key: Key, unit: str | None, kind: Kind) -> None:
        if unit is not None and unit.lower() not in UNITS[kind]:
            raise self.fault(key, f"must be a unit of {kind}, such as {next(iter(UNITS[kind]))}")

    def unit_source(self, key: Key, unit: Source, kind: Kind) -> None:
        """Reject `unit: kg`. It is read as a path, finds nothing, and `default_unit` takes over."""
        if isinstance(unit.path, str) and unit.path.lower() in UNITS[kind]:
            problem = f"write {{value: {unit.path}}} for the unit, or ./{unit.path} for an element"
            raise self.fault(key, problem)
        if unit.lookup is None:
            self.unit((*key, "value"), unit.value, kind)
            self.unit((*key, "default"), unit.default, kind)
        for index, fallback in enumerate(unit.path if isinstance(unit.path, list) else ()):
            inherited = fallback.model_copy(update={"lookup": fallback.lookup or unit.lookup})
            self.unit_source((*key, "path", index), inherited, kind)

    def constant(self, key: Key, text: str, field: Field) -> None:
        if field.choices and text not in field.choices:
            raise self.fault(key, f"must be one of {', '.join(field.choices)}")
        if field.kind in _CONSTANTS and not re.fullmatch(_CONSTANTS[field.kind][0], text):
            raise self.fault(key, f"must be {_CONSTANTS[field.kind][1]}")
        if not text.strip():
            raise self.fault(key, "cannot be blank")
        if field.kind == "country" and text.upper() not in ALPHA_2:
            raise self.fault(key, "must be an ISO 3166 country code")
        if field.kind == "date":
            try:
                date.fromisoformat(text)
            except ValueError:
                raise self.fault(key, "must be a date such as 2026-03-04") from None

    def condition(
        self, key: Key, condition: str | CodeCondition | None, context: PathContext
    ) -> None:
        if isinstance(condition, CodeCondition):
            self.path((*key, "path"), condition.path, context)
            self.condition((*key, "unless"), condition.unless, context)
            self.condition((*key, "ambiguous_when"), condition.ambiguous_when, context)
            if condition.lookup is not None:
                self.table_uses.append(TableUse((*key, "lookup"), condition.lookup))
        elif condition:
            if condition.lower() in ("true", "false") or condition in ("yes", "no"):
                problem = f"XPath takes {condition} for an element's name; write true() or false()"
                raise self.fault(key, problem)
            self.path(key, condition, context, is_condition=key != ("shape", "record_type"))

    @contextmanager
    def parsing(self, key: Key) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.fault(key, f"bad XPath: {error}") from None
        except RecursionError:
            raise self.fault(key, "bad XPath: it is too long or nested too deeply") from None

    def prefix(self, key: Key, prefix: str) -> None:
        if prefix not in ("", "xml", *self.definition.namespaces):
            raise self.fault(key, f"the prefix {prefix} is not under namespaces")

    def check_tree(self, key: Key, tree: Expression) -> None:
        for part in parts(tree):
            if isinstance(part, Step):
                self.prefix(key, part.prefix)
            elif table := table_of(part):
                self.table_uses.append(TableUse(key, table))

    def path(
        self, key: Key, text: str, context: PathContext, is_condition: bool = False
    ) -> Expression:
        with self.parsing(key):
            tree = self.language.parse(text)
            self.check_tree(key, tree)
        written = self.document.written_key(key)
        file, line = self.document.place(written)
        self.paths.append(
            MappedPath(
                field=context.field,
                key=dotted(written),
                xpath=text,
                tree=tree,
                scope=context.scope,
                is_condition=is_condition,
                role=context.role,
                file=file,
                line=line,
            )
        )
        return tree
