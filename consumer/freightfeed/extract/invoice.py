"""Reading one record element as one canonical invoice."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from freightfeed.extract.conversions import Converters, Style
from freightfeed.extract.currency_marks import CurrencyMarks
from freightfeed.extract.finishing import MappedGroup
from freightfeed.extract.groups import MemberReader
from freightfeed.extract.notes import Notes
from freightfeed.extract.shipments import ShipmentsReader
from freightfeed.extract.slots import UNWALKED, Found, Read, Wanted
from freightfeed.extract.sources import SourceWriter, new_code
from freightfeed.extract.statistics import SPELLINGS, Statistics
from freightfeed.extract.surroundings import HeaderNeeds
from freightfeed.mapping.model import BalanceRules, Definition, field_sources, group_sources
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.balance import ADJUSTMENT, INCLUDES, MAY_INCLUDE, Balance
from freightfeed.record.currencies import meanings
from freightfeed.record.defaults import fill_defaults
from freightfeed.record.flags import Flagged
from freightfeed.record.invoice import INVOICE, PARTIES, SHIPMENTS
from freightfeed.record.money import Place, Written, settle
from freightfeed.record.values import Values, doubt, is_unstated
from freightfeed.xpath.analysis import end_depth
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.types import BOOLEAN, TEXT


class InvoiceReader:
    """A compiled plan. It keeps nothing between records, so files and carriers can share it."""

    def __init__(self, mapping: Mapping) -> None:
        definition, language = _with_optional_scac(mapping.definition), mapping.language
        self.header_needs = HeaderNeeds.of(mapping)
        self.currency_marks = CurrencyMarks(language)
        self.statistics = Statistics(definition)
        self.wanted = Wanted()
        # The walk knows elements by their own names only.
        wanted = None if definition.named_by else self.wanted
        writer = SourceWriter(
            language=language,
            converters=Converters(definition.lookups),
            currency_marks=self.currency_marks,
            wanted=wanted,
            is_record=True,
        )
        style = Style().under(definition)
        whole = MemberReader(INVOICE, writer, style).add_all(definition, leave_out=[SHIPMENTS])
        self._read: Read
        if sources := group_sources(definition, SHIPMENTS):
            shipments = ShipmentsReader(whole, sources, writer, style)
            self._read = shipments.read
            self._mapped = MappedGroup.with_shipments(whole, [s.reader for s in shipments.sources])
        else:
            self._read = whole.code().build()
            self._mapped = MappedGroup.of(INVOICE, [whole])
        rules = definition.balance if isinstance(definition.balance, BalanceRules) else None
        self._balance = Balance(bool(rules and rules.tax_usually_included))
        self._checks_balance = bool(definition.balance)
        self._adjustments = _adjustments(rules, writer, style) if rules else {}
        self._seller_in_key = has_seller_in_key(definition)
        self._negate: Read | None = None
        if definition.negate_when:
            code = new_code()
            code.add(f"return {writer.condition(code, definition.negate_when)}")
            self._negate = code.build()

        def compiled(path: str | None, wanted: str) -> Callable[[Node], Any] | None:
            return language.compiler.compile(language.parse(path), wanted) if path else None

        self.skips = compiled(definition.skip_when, BOOLEAN)
        self.skips_by_header = end_depth(language.parse(definition.skip_when or "."), 0) < 0
        self.is_unreadable = compiled(definition.unreadable_when, BOOLEAN)
        self.record_type = compiled(definition.shape.record_type, TEXT)

    def read(self, record: Node, found: Found, currencies: set[str], scac: str | None) -> Values:
        """The invoice in its stored form. `currencies` are the texts that may name one."""
        notes: Notes = record.tree.notes
        notes.spellings = {}
        notes.reads_marks = notes.has_written = False
        invoice: Values = self._read(record, found)
        # Amounts were read without their currencies, which matters only if there is a second.
        if currencies and self._has_second_currency(invoice, currencies, notes):
            found, notes.reads_marks = UNWALKED, True
            invoice = self._read(record, found)
        for name, reads in self._adjustments.items():
            invoice[name] = [read(record, found) for read in reads]
        negated = self._negate is not None and self._sign(invoice, record, found)
        if notes.has_written:
            money = self._money(invoice)
            if written := [place for place in money if type(place[0][place[1].name]) is Written]:
                settle(invoice, written)
        fill_defaults(invoice, scac, negated, self._seller_in_key)
        if self._checks_balance:
            self._balance.check(invoice)
        invoice["flags"] = self._mapped.finish(invoice)
        invoice[SPELLINGS] = notes.spellings
        return invoice

    def _has_second_currency(self, invoice: Values, texts: set[str], notes: Notes) -> bool:
        own = invoice["currency"]
        if texts != {own} and not self.currency_marks.marks(texts) <= {own}:
            return True
        for values, field in self._mapped.money(invoice) if notes.has_written else ():
            amount = values[field.name]
            if type(amount) is Written and not all(own in meanings(m) for m in amount.marks):
                return True
        return False

    def _money(self, invoice: Values) -> list[Place]:
        adjustments = (member for name in self._adjustments for member in invoice[name])
        return self._mapped.money(invoice) + [(m, ADJUSTMENT.fields["amount"]) for m in adjustments]

    def _sign(self, invoice: Values, record: Node, found: Found) -> bool:
        """Negate a credit note's amounts. Where the sign is unknown, so is every amount."""
        assert self._negate is not None
        unknown = None
        try:
            if not self._negate(record, found):
                return False
        except Flagged as flag:
            unknown = flag.with_traceback(None)
        for values, field in self._money(invoice):
            if field.kind == "amount" and values[field.name]:
                values[field.name] = None if unknown else -values[field.name]
                if unknown:
                    doubt(values, field.name, unknown)
        if unknown and is_unstated(invoice, "document_type"):
            doubt(invoice, "document_type", unknown)
        return unknown is None


def has_seller_in_key(definition: Definition) -> bool:
    """A key must not depend on an optional element, which a bill's correction may leave out."""
    if definition.seller_in_key is not None:
        return definition.seller_in_key
    for party in group_sources(definition, PARTIES):
        sources = field_sources(party, PARTIES)
        role, tax_id = sources.get("role"), sources.get("tax_id")
        may_be_seller = role is not None and role.value in (None, "seller")
        if may_be_seller and tax_id and not (party.optional or tax_id.optional):
            return True
    return False


def _with_optional_scac(definition: Definition) -> Definition:
    """A mapping's `scac` serves where the file gives none, which is then no fault."""
    own = definition.fields.get("scac")
    if not (own and definition.scac):
        return definition
    fields = definition.fields | {
        "scac": own.model_copy(update={"optional": True, "default": None})
    }
    return definition.model_copy(update={"fields": fields})


def _adjustments(rules: BalanceRules, writer: SourceWriter, style: Style) -> dict[str, list[Read]]:
    reads: dict[str, list[Read]] = {}
    for name, sources in ((INCLUDES, rules.includes), (MAY_INCLUDE, rules.may_include)):
        for source in sources:
            reader = MemberReader(ADJUSTMENT, writer, style)
            absent_is_zero = source.model_copy(update={"default": source.default or "0"})
            reader.add("amount", absent_is_zero, ADJUSTMENT.fields["amount"])
            reads.setdefault(name, []).append(reader.code().build())
    return reads


_readers: WeakKeyDictionary[Mapping, InvoiceReader] = WeakKeyDictionary()


def reader_for(mapping: Mapping) -> InvoiceReader:
    if mapping not in _readers:
        alike = [reader for other, reader in _readers.items() if other.plan == mapping.plan]
        _readers[mapping] = alike[0] if alike else InvoiceReader(mapping)
    return _readers[mapping]
