"""Reading one record element as one canonical invoice."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary, WeakValueDictionary

from freightfeed.extract.conversions import Style
from freightfeed.extract.currency_marks import CurrencyMarks
from freightfeed.extract.finishing import Layout
from freightfeed.extract.groups import MemberReader
from freightfeed.extract.reads import Read
from freightfeed.extract.shipments import ShipmentsReader
from freightfeed.extract.statistics import SPELLINGS
from freightfeed.extract.surroundings import HeaderNeeds
from freightfeed.extract.trie import UNWALKED, Found, Wanted
from freightfeed.extract.values import Scope
from freightfeed.mapping.model import BalanceRules, Definition, group_sources
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.balance import ADJUSTMENT, INCLUDES, MAY_INCLUDE, Balance
from freightfeed.record.defaults import fill_defaults
from freightfeed.record.flags import Flagged
from freightfeed.record.invoice import INVOICE, SHIPMENTS
from freightfeed.record.money import Place, Written, settle
from freightfeed.record.values import Values, doubt, is_unstated
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.types import TEXT


class InvoiceReader:
    """A compiled plan. It keeps nothing between records, so files and carriers can share it."""

    def __init__(self, mapping: Mapping) -> None:
        definition, language = _with_optional_scac(mapping.definition), mapping.language
        self.header_needs = HeaderNeeds.of(mapping)
        self.currency_marks = CurrencyMarks(language)
        self.wanted = Wanted()
        # The walk knows elements by their own names only.
        wanted = None if definition.named_by else self.wanted
        scope = Scope(
            language=language, currency_marks=self.currency_marks, wanted=wanted, is_record=True
        )
        style = Style().under(definition)
        whole = MemberReader(INVOICE, scope, style).add_all(definition, leave_out=[SHIPMENTS])
        self._read: Read = whole.read
        self._layout = Layout.of(INVOICE, [whole])
        if sources := group_sources(definition, SHIPMENTS):
            shipments = ShipmentsReader(whole, sources, scope, style)
            self._read = shipments.read
            self._layout = Layout.with_shipments(whole, [s.reader for s in shipments.sources])
        rules = definition.balance if isinstance(definition.balance, BalanceRules) else None
        self._balance = Balance(bool(rules and rules.tax_usually_included))
        self._checks_balance = bool(definition.balance)
        self._adjustments = _adjustments(rules, scope, style) if rules else {}
        self._negate = scope.condition(definition.negate_when) if definition.negate_when else None
        skip_when, record_type = definition.skip_when, definition.shape.record_type
        self.skips = language.compiler.test(language.parse(skip_when)) if skip_when else None
        self.is_unreadable = self.record_type = None
        if definition.unreadable_when:
            self.is_unreadable = language.compiler.test(language.parse(definition.unreadable_when))
        if record_type:
            self.record_type = language.compiler.compile(language.parse(record_type), TEXT)

    def read(self, record: Node, found: Found, currencies: set[str], scac: str | None) -> Values:
        """The invoice in its stored form. `currencies` are the texts that may name one."""
        spellings = record.tree.notes = {}
        invoice: Values = self._read(record, found)
        own = {invoice["currency"]}
        # The walk's texts come without their currencies, which matters only if there is a second.
        if not currencies <= own and not self.currency_marks.marks(currencies) <= own:
            found = UNWALKED
            invoice = self._read(record, found)
        money = self._layout.money(invoice)
        for name, readers in self._adjustments.items():
            invoice[name] = [reader.read(record, found) for reader in readers]
            money += [(member, ADJUSTMENT.fields["amount"]) for member in invoice[name]]
        negated = self._negate is not None and self._sign(invoice, money, record, found)
        if written := [place for place in money if type(place[0][place[1].name]) is Written]:
            settle(invoice, written)
        fill_defaults(invoice, scac, negated)
        if self._checks_balance:
            self._balance.check(invoice)
        invoice["flags"] = self._layout.finish(invoice)
        invoice[SPELLINGS] = spellings
        return invoice

    def _sign(self, invoice: Values, money: Iterable[Place], record: Node, found: Found) -> bool:
        """Negate a credit note's amounts. Where the sign is unknown, so is every amount."""
        assert self._negate is not None
        unknown = None
        try:
            if not self._negate(record, found):
                return False
        except Flagged as flag:
            unknown = flag.with_traceback(None)
        for values, field in money:
            if field.kind == "amount" and values[field.name]:
                values[field.name] = None if unknown else -values[field.name]
                if unknown:
                    doubt(values, field.name, unknown)
        if unknown and is_unstated(invoice, "document_type"):
            doubt(invoice, "document_type", unknown)
        return unknown is None


def _with_optional_scac(definition: Definition) -> Definition:
    """A mapping's `scac` serves where the file gives none, which is then no fault."""
    own = definition.fields.get("scac")
    if not (own and definition.scac):
        return definition
    fields = definition.fields | {
        "scac": own.model_copy(update={"optional": True, "default": None})
    }
    return definition.model_copy(update={"fields": fields})


def _adjustments(rules: BalanceRules, scope: Scope, style: Style) -> dict[str, list[MemberReader]]:
    readers: dict[str, list[MemberReader]] = {}
    for name, sources in ((INCLUDES, rules.includes), (MAY_INCLUDE, rules.may_include)):
        for source in sources:
            reader = MemberReader(ADJUSTMENT, scope, style)
            absent_is_zero = source.model_copy(update={"default": source.default or "0"})
            reader.add("amount", absent_is_zero, ADJUSTMENT.fields["amount"])
            readers.setdefault(name, []).append(reader)
    return readers


_readers: WeakKeyDictionary[Mapping, InvoiceReader] = WeakKeyDictionary()
_plans: WeakValueDictionary[str, InvoiceReader] = WeakValueDictionary()


def reader_for(mapping: Mapping) -> InvoiceReader:
    if mapping not in _readers:
        reader = _plans.get(mapping.plan) or InvoiceReader(mapping)
        _readers[mapping] = _plans[mapping.plan] = reader
    return _readers[mapping]
