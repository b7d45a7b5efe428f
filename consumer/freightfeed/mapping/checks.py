"""The checks on a mapping that its Pydantic models cannot make. They run when it is loaded."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from freightfeed.mapping.document import Document, Key
from freightfeed.mapping.language import Language
from freightfeed.mapping.model import (
    BalanceRules,
    GroupSource,
    Owner,
    field_sources,
    group_sources,
    map_sources,
)
from freightfeed.mapping.resolved import MappedPath
from freightfeed.mapping.source_checks import PathContext, SourceChecker, TableUse
from freightfeed.mapping.tables import code_key
from freightfeed.record.fields import Field, Group
from freightfeed.record.invoice import INVOICE
from freightfeed.xpath.analysis import selects_elements
from freightfeed.xpath.parser import NAME
from freightfeed.xpath.syntax import HERE, Path, Step, Union, then

_RECORD = re.compile(rf"/?(({NAME}:)?{NAME}/)*({NAME}:)?{NAME}")

CheckedSections = dict[Any, tuple[object, list[MappedPath], list[TableUse]]]
"""The sections that have passed, each with its paths and the lookup tables that it uses."""


def check(
    language: Language, document: Document, checked: CheckedSections
) -> tuple[MappedPath, ...]:
    """Return every XPath of the mapping, or raise ConfigError for its first mistake."""
    checker = _Checker(language, document, checked)
    checker.check_all()
    return tuple(checker.paths)


class _Checker(SourceChecker):
    def __init__(self, language: Language, document: Document, checked: CheckedSections) -> None:
        super().__init__(language, document)
        self._checked = checked
        definition = self.definition
        self._context = repr((definition.namespaces, definition.define, definition.currency_at))

    def check_once(self, key: Key, section: object, check: Callable[[], None]) -> None:
        """Check a section, or reuse its result from an earlier mapping.

        A result is reused only for the same model object, from the same line, and with the same
        `namespaces`, `define` and `currency_at`. Lookup tables are checked again for each mapping.
        """
        identity = (key, id(section), self.document.place(key), self._context)
        if identity in self._checked:
            _, paths, table_uses = self._checked[identity]
            self.paths += paths
            self.table_uses += table_uses
            return
        paths_before, uses_before = len(self.paths), len(self.table_uses)
        check()
        # Holding the section keeps Python from reusing its `id`.
        self._checked[identity] = section, self.paths[paths_before:], self.table_uses[uses_before:]

    def check_all(self) -> None:
        definition = self.definition
        self.check_names()
        for name in definition.define:
            self.check_once(("define", name), None, partial(self.check_defined, name))
        whole = PathContext("record", HERE)
        self.unit(("default_unit",), definition.default_unit, "weight")
        if definition.group_by:
            # The path starts at a row. A row is the record until rows are grouped, and after that
            # it is a child of the record, so the path is checked from both places.
            row = then(Union((HERE, Path((Step("child", "*"),)))))
            self.path(("group_by",), definition.group_by, PathContext("record", row, "grouping"))
        self.condition(("skip_when",), definition.skip_when, whole.for_role("skip"))
        self.condition(("unreadable_when",), definition.unreadable_when, whole.for_role("skip"))
        has_own = definition.unreadable_when and self.document.is_own(("unreadable_when",))
        if has_own and not definition.skip_when:
            raise self.fault(
                ("unreadable_when",),
                "needs `skip_when`, since it tests only what `skip_when` leaves out",
            )
        self.condition(("negate_when",), definition.negate_when, whole.for_role("sign"))
        for name, question in definition.questions.items():
            self.condition(("questions", name, "when"), question.when, whole.for_role("flag"))
        self.condition(
            ("shape", "record_type"), definition.shape.record_type, whole.for_role("type")
        )
        self.member((), definition, INVOICE, "", HERE)
        if isinstance(definition.balance, BalanceRules):
            rules = definition.balance
            self.check_once(("balance",), rules, partial(self.check_balance, rules))
        mapped = {path.field for path in self.paths} | set(definition.fields)
        for name in definition.required:
            if name not in mapped and not (name == "scac" and definition.scac):
                raise self.document.error(("required",), f"{name} is required but not mapped")
        self.check_tables()

    def check_defined(self, name: str) -> None:
        with self.parsing(("define", name)):
            self.check_tree(("define", name), self.language.defined(name))

    def check_balance(self, rules: BalanceRules) -> None:
        context, amount = PathContext("unexplained_amount", HERE), Field("", "amount", "")
        for option in ("includes", "may_include"):
            for index, source in enumerate(getattr(rules, option)):
                self.source(("balance", option, index), source, amount, context)

    def check_names(self) -> None:
        definition = self.definition
        if definition.scac is not None and not re.fullmatch("[A-Za-z0-9_-]+", definition.scac):
            raise self.fault(("scac",), "must be a code such as ABFS; a path goes under `fields`")
        for prefix, uri in definition.namespaces.items():
            if not re.fullmatch(r"(?!xml)[A-Za-z_][A-Za-z0-9_.-]*", prefix) or not uri:
                raise self.fault(("namespaces", prefix), "needs a prefix and a namespace URI")
        for name in definition.record:
            if not _RECORD.fullmatch(name):
                raise self.fault(("record",), "must be element names, such as Batch/Invoice")
            for step in name.split("/"):
                self.prefix(("record",), step.rpartition(":")[0])
        for key in ("wait_for", "see_through"):
            if not all(re.fullmatch(NAME, name) for name in getattr(definition, key)):
                raise self.fault((key,), "must be element names, without prefixes")
        for name, attribute in definition.named_by.items():
            if not re.fullmatch(f"@{NAME}", attribute):
                raise self.fault(("named_by", name), "must be an attribute, such as @Id")
        for name, qualifier in definition.shape.qualifiers.items():
            if not re.fullmatch(f"@?{NAME}", qualifier):
                raise self.fault(("shape", "qualifiers", name), "must be @attribute or a child")
        for name, table in definition.lookups.items():
            self.check_once(("lookups", name), None, partial(self.check_codes, name, table))

    def check_codes(self, name: str, table: dict[str, str]) -> None:
        meanings = {(code_key(key), value) for key, value in table.items()}
        if len(meanings) > len({key for key, _ in meanings}):
            problem = "has keys that differ only in letter case or spacing"
            raise self.fault(("lookups", name), problem)

    def check_tables(self) -> None:
        lookups = self.definition.lookups
        for key, name, _ in self.table_uses:
            if name not in lookups:
                raise self.fault(key, f"no table {name} under lookups")
        for name, field in dict.fromkeys(use[1:] for use in self.table_uses):
            if not (field and field.choices):
                continue
            for code, value in lookups[name].items():
                if value and value not in field.choices:
                    self.constant(("lookups", name, code), value, field)
        # Codes in a table that nothing reads would silently have no effect.
        tables = sorted({use.table for use in self.table_uses})
        for name in lookups:
            if name not in tables and self.document.is_own(("lookups", name)):
                used = f" The tables in use are {', '.join(tables)}." * bool(tables)
                problem = f"nothing uses it; name it in a source's `lookup`, or delete it.{used}"
                raise self.fault(("lookups", name), problem)

    def member(self, key: Key, owner: Owner, group: Group, prefix: str, scope: Path) -> None:
        """Check the sources of an invoice, or of a member of a group.

        `prefix` is what a profile puts before the names of its fields, such as `line_items.`.
        """
        fields_key = key or ("fields",)
        for name, source in field_sources(owner, group).items():
            own, context = (*fields_key, name), PathContext(prefix + name, scope)
            check = partial(self.source, own, source, group.fields[name], context, outermost=True)
            self.check_once(own, source, check)
        for name in group.maps:
            for entry, source in map_sources(owner, name).items():
                context = PathContext(f"{prefix}{name}.{entry}", scope)
                self.source((*key, name, entry), source, Field("", "text", ""), context)
        for name, inner in group.groups.items():
            for index, members in enumerate(group_sources(owner, inner)):
                own = (*key, name, index)
                self.check_once(
                    own, members, partial(self.group, own, members, inner, prefix, scope)
                )

    def group(self, key: Key, source: GroupSource, group: Group, prefix: str, scope: Path) -> None:
        inner_prefix = f"{prefix}{group.name}." if group.profiled_as is None else group.profiled_as
        members = self.members(key, source, PathContext(prefix + group.name, scope, "members"))
        self.member(key, source, group, inner_prefix, members)

    def members(self, key: Key, source: GroupSource, context: PathContext) -> Path:
        """Returns the path from the record to the source's members."""
        self.condition((*key, "when"), source.when, context)
        for option in ("each", "starts_at", "ends_before"):
            path = getattr(source, option)
            if path and not selects_elements(self.path((*key, option), path, context)):
                raise self.fault((*key, option), "must select elements")
        steps = [context.scope, self.language.members(source) or HERE]
        if source.when:
            steps.insert(1, Path((Step("self", predicates=(self.language.parse(source.when),)),)))
        return then(*steps)
