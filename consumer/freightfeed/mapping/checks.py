"""What a mapping must satisfy beyond its models, checked once at load."""

import re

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
from freightfeed.mapping.source_checks import Place, SourceChecker
from freightfeed.mapping.tables import code_key
from freightfeed.record.fields import Field, Group
from freightfeed.record.invoice import INVOICE
from freightfeed.xpath.analysis import selects_elements
from freightfeed.xpath.parser import NAME
from freightfeed.xpath.syntax import HERE, Path, Step, then

_RECORD = re.compile(rf"/?(({NAME}:)?{NAME}/)*({NAME}:)?{NAME}")


def check(language: Language, document: Document) -> tuple[MappedPath, ...]:
    """Raise ConfigError for the first fault, else return every XPath of the mapping."""
    checker = _Checker(language, document)
    checker.check_all()
    return tuple(checker.paths)


class _Checker(SourceChecker):
    def check_all(self) -> None:
        definition = self.definition
        self.check_names()
        for name in definition.define:
            with self.parsing(("define", name)):
                self.check_tree(("define", name), self.language.defined(name))
        whole = Place("record", HERE)
        self.unit(("default_unit",), definition.default_unit, "weight")
        self.condition(("skip_when",), definition.skip_when, whole)
        self.condition(("negate_when",), definition.negate_when, whole)
        self.condition(("shape", "record_type"), definition.shape.record_type, whole)
        self.member((), definition, INVOICE, "", HERE)
        if isinstance(definition.balance, BalanceRules):
            place, amount = Place("unexplained_amount", HERE), Field("", "amount", "")
            for option in ("includes", "may_include"):
                for index, source in enumerate(getattr(definition.balance, option)):
                    self.source(("balance", option, index), source, amount, place)
        mapped = {path.field for path in self.paths} | set(definition.fields)
        for name in definition.required:
            if name not in mapped and not (name == "scac" and definition.scac):
                raise self.document.error(("required",), f"{name} is required but not mapped")
        self.check_tables_are_used()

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
            if len({(code_key(key), value) for key, value in table.items()}) > len(
                {code_key(key) for key in table}
            ):
                raise self.fault(
                    ("lookups", name), "has keys that differ only in letter case or spacing"
                )

    def check_tables_are_used(self) -> None:
        """Codes in a table that nothing reads would silently have no effect."""
        own_file = self.document.place(())[0]
        for name in self.definition.lookups:
            if name not in self.tables and self.document.place(("lookups", name))[0] == own_file:
                used = f" The tables in use are {', '.join(sorted(self.tables))}." * bool(
                    self.tables
                )
                problem = f"nothing uses it; name it in a source's `lookup`, or delete it.{used}"
                raise self.fault(("lookups", name), problem)

    def member(self, key: Key, owner: Owner, group: Group, prefix: str, scope: Path) -> None:
        """`prefix` starts the names under which its fields are known."""
        fields_key = key or ("fields",)
        for name, source in field_sources(owner, group).items():
            place = Place(prefix + name, scope)
            self.source((*fields_key, name), source, group.fields[name], place, outermost=True)
        for name in group.maps:
            for entry, source in map_sources(owner, name).items():
                place = Place(f"{prefix}{name}.{entry}", scope)
                self.source((*key, name, entry), source, Field("", "text", ""), place)
        for name, inner in group.groups.items():
            inner_prefix = f"{prefix}{name}." if inner.profiled_as is None else inner.profiled_as
            for index, source_of_members in enumerate(group_sources(owner, inner)):
                inner_key = (*key, name, index)
                members = self.members(inner_key, source_of_members, Place(prefix + name, scope))
                self.member(inner_key, source_of_members, inner, inner_prefix, members)

    def members(self, key: Key, source: GroupSource, place: Place) -> Path:
        """Returns the way from the record to the source's members."""
        self.condition((*key, "when"), source.when, place)
        for option in ("each", "starts_at", "ends_before"):
            path = getattr(source, option)
            if path and not selects_elements(self.path((*key, option), path, place)):
                raise self.fault((*key, option), "must select elements")
        steps = [place.scope, self.language.members(source) or HERE]
        if source.when:
            steps.insert(1, Path((Step("self", predicates=(self.language.parse(source.when),)),)))
        return then(*steps)
