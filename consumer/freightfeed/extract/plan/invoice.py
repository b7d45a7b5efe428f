"""Reading one record element as one canonical invoice."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Final
from weakref import WeakKeyDictionary

from freightfeed.extract.plan.conditions import key_reader
from freightfeed.extract.plan.finishing import MappedGroup
from freightfeed.extract.plan.groups import RANGES, MemberReader
from freightfeed.extract.plan.shipments import ShipmentsReader
from freightfeed.extract.plan.slots import UNWALKED, Found, Notes, Read, Wanted
from freightfeed.extract.plan.sources import SourceWriter, new_code
from freightfeed.extract.plan.uses import Need, SliceCompiler
from freightfeed.extract.profile.statistics import PLACEHOLDERS, SPELLINGS, counted_fields
from freightfeed.extract.streaming.surroundings import HeaderNeeds
from freightfeed.extract.values.conversions import Converters, Style
from freightfeed.extract.values.currency_marks import CurrencyMarks
from freightfeed.extract.values.plausibility import restore_odd_postal_codes
from freightfeed.mapping.language import Language
from freightfeed.mapping.model import (
    AMOUNTS,
    BalanceRules,
    Definition,
    Question,
    field_sources,
    group_sources,
)
from freightfeed.mapping.resolved import Mapping
from freightfeed.mapping.sources import CodeCondition, Source
from freightfeed.record import cancellations
from freightfeed.record.balance import (
    ADJUSTMENT,
    INCLUDES,
    MAY_INCLUDE,
    UNCHANGED,
    Balance,
    ChargeSums,
    Negation,
)
from freightfeed.record.currencies import meanings
from freightfeed.record.defaults import agree_with_members, fill_defaults
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.invoice import INVOICE, PARTIES, SHIPMENTS
from freightfeed.record.money import Place, Written, settle, sign_of_total
from freightfeed.record.values import (
    DOUBTS,
    Values,
    clear_doubts,
    doubt,
    doubts_on,
    is_unstated,
    withhold,
)
from freightfeed.xpath.analysis import end_depth
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.types import BOOLEAN, TEXT

MARKS: Final = "_marks"
"""Key in an invoice that states no currency: the currency codes and signs beside its amounts."""
_NO_MARKS: Final[frozenset[str]] = frozenset()
_NEGATED: Final = "_negated"
_POSITIVE_CREDIT: Final = Flagged(
    FlagCode.AMBIGUOUS,
    None,
    "this credit note would come out as an amount to pay, so its sign is in doubt; see the "
    "mapping's `negate_when` and `keep_negative_credits`",
)


class InvoiceReader:
    """A compiled plan. It keeps nothing between records, so files and carriers can share it."""

    def __init__(self, mapping: Mapping, for_slices: bool, doubts_point: bool) -> None:
        definition = _with_optional_scac(mapping.definition)
        language = Language(mapping.definition, SliceCompiler) if for_slices else mapping.language
        self.header_needs = HeaderNeeds.of(mapping)
        self.currency_marks = CurrencyMarks(language)
        self.counted_fields = counted_fields(definition)
        self.wanted = Wanted()
        # The walk matches element names only, so it cannot follow the aliases of `named_by`.
        wanted = None if definition.named_by or for_slices else self.wanted
        writer = SourceWriter(
            language=language,
            converters=Converters(definition.lookups, doubts_point),
            currency_marks=self.currency_marks,
            wanted=wanted,
            is_record=True,
        )
        self.slice_compiler = writer.slices
        style = Style().under(definition)
        whole = MemberReader(INVOICE, writer, style).add_all(definition, leave_out=[SHIPMENTS])

        def compiled(path: str | None, wanted: str) -> Callable[[Node], Any] | None:
            if not path:
                return None
            writer.note_use(language.parse(path), Need.FIRST)
            return language.compiler.compile(language.parse(path), wanted)

        self.skips = compiled(definition.skip_when, BOOLEAN)
        self.skips_by_header = end_depth(language.parse(definition.skip_when or "."), 0) < 0
        self.is_unreadable = compiled(definition.unreadable_when, BOOLEAN)
        self.group_key = key_reader(language, definition.group_by) if definition.group_by else None
        self.record_type = compiled(definition.shape.record_type, TEXT)

        self._read: Read
        self.shipments: ShipmentsReader | None = None
        if sources := group_sources(definition, SHIPMENTS):
            shipments = self.shipments = ShipmentsReader(whole, sources, writer, style)
            self._read = shipments.read_slice if for_slices else shipments.read
            self._mapped = MappedGroup.with_shipments(whole, [s.reader for s in shipments.sources])
        else:
            self._read = whole.code().build()
            self._mapped = MappedGroup.of(INVOICE, [whole])
        rules = definition.balance if isinstance(definition.balance, BalanceRules) else None
        self._balance = Balance(bool(rules and rules.tax_usually_included))
        self._checks_balance = bool(definition.balance)
        self._adjustments = _adjustments(rules, writer, style) if rules else {}
        self._seller_in_key = has_seller_in_key(definition)
        self._negate = _test(writer, definition.negate_when) if definition.negate_when else None
        self._keeps_negative = definition.keep_negative_credits
        self._questions = [
            (question, _test(writer, question.when or "true()"))
            for question in definition.questions.values()
        ]

    def read(self, record: Node, found: Found, currencies: set[str], scac: str | None) -> Values:
        """Read the invoice. `currencies` are the record's texts that may name a currency."""
        notes: Notes = record.tree.notes
        notes.spellings, notes.placeholders = {}, []
        notes.reads_marks = notes.has_written = False
        invoice: Values = self._read(record, found)
        # The first read skips the currency beside each amount. Reread if there may be several.
        if currencies and self._has_second_currency(invoice, currencies, notes):
            found, notes.reads_marks, notes.placeholders = UNWALKED, True, []
            invoice = self._read(record, found)
        self._settle(invoice, record, found, _NO_MARKS)
        self.finish(invoice, scac, None)
        return invoice

    def read_slice(self, record: Node, marks: frozenset[str]) -> Values:
        """The invoice with only the members that the slice owns, not yet finished.

        `marks` are the currency codes and signs that are known to be in the other slices.
        """
        notes: Notes = record.tree.notes
        notes.spellings, notes.placeholders = {}, []
        notes.reads_marks, notes.has_written = True, False
        invoice: Values = self._read(record, UNWALKED)
        self._settle(invoice, record, UNWALKED, marks)
        return invoice

    def _settle(self, invoice: Values, record: Node, found: Found, marks: frozenset[str]) -> None:
        """Work out the signs and currencies, which does not need the other slices."""
        notes: Notes = record.tree.notes
        for name, reads in self._adjustments.items():
            invoice[name] = [read(record, found) for read in reads]
        questions: list[Question] = []
        for question, concerns in self._questions:
            if _may_hold(concerns, record, found):
                questions.append(question)
                if AMOUNTS in question.affects:
                    self._withhold_amounts(invoice, Flagged(FlagCode.AMBIGUOUS, None, question.ask))
        negated = self._negate is not None and self._sign(invoice, record, found)
        kind = invoice["document_type"]
        if (kind != "invoice" if negated else kind == "credit_note") and sign_of_total(invoice) > 0:
            self._withhold_amounts(invoice, _POSITIVE_CREDIT)
        for question in questions:  # Only now, since the signs may depend on these fields.
            _withhold_fields(invoice, question)
        invoice[MARKS] = _NO_MARKS
        if notes.has_written:
            money = self._money(invoice)
            if written := [place for place in money if type(place[0][place[1].name]) is Written]:
                invoice[MARKS] = settle(invoice, written, marks)
        for shipment in (invoice, *invoice["shipments"]):
            if shipment[DOUBTS]:
                restore_odd_postal_codes(shipment)
        for shipment in invoice["shipments"]:
            agree_with_members(shipment)
        invoice[_NEGATED] = negated
        invoice[SPELLINGS], invoice[PLACEHOLDERS] = notes.spellings, notes.placeholders

    def finish(self, invoice: Values, scac: str | None, sums: ChargeSums | None) -> Negation:
        """Fill in the defaults, check the balance and list the flags.

        A long invoice's charges are on disk, so it comes with their `sums`. Returns the change of
        signs that made it balance, which the caller must apply to those charges.
        """
        fill_defaults(invoice, scac, invoice[_NEGATED], self._seller_in_key)
        negation = self._balance.check(invoice, sums) if self._checks_balance else UNCHANGED
        invoice["flags"] = self._flags(invoice)
        return negation

    def finished_part(
        self, invoice: Values, shipments: list[Values], charges: list[Values]
    ) -> Values:
        """A finished long invoice with only these members, and only their flags."""
        part = invoice | dict.fromkeys(INVOICE.groups, ())
        part |= {"shipments": shipments, "line_items": charges, DOUBTS: (), RANGES: {}}
        part["flags"] = self._flags(part)
        return part

    def _flags(self, invoice: Values) -> list[dict[str, Any]]:
        flags = self._mapped.finish(invoice)
        is_cancellation = invoice["purpose"] == cancellations.CANCELLATION
        return cancellations.without_needless(flags) if is_cancellation else flags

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

    def _amounts(self, invoice: Values) -> list[tuple[Values, str]]:
        """The places of the amounts that are neither null nor zero."""
        places = self._money(invoice)
        return [(values, f.name) for values, f in places if f.kind == "amount" and values[f.name]]

    def _withhold_amounts(self, invoice: Values, flag: Flagged) -> None:
        for values, name in self._amounts(invoice):
            withhold(values, name, flag)

    def _sign(self, invoice: Values, record: Node, found: Found) -> bool:
        """Apply `negate_when` and return whether it held. If unknown, null every amount."""
        assert self._negate is not None
        try:
            if not self._negate(record, found):
                return False
        except Flagged as flag:
            unknown = flag.with_traceback(None)
            self._withhold_amounts(invoice, unknown)
            if is_unstated(invoice, "document_type"):
                doubt(invoice, "document_type", unknown)
            return False
        if not (self._keeps_negative and sign_of_total(invoice) < 0):
            for values, name in self._amounts(invoice):
                values[name] = -values[name]
        return True


def _withhold_fields(invoice: Values, question: Question) -> None:
    """A field that has a flag already keeps that flag's code and text, with the new hint."""
    for name in question.affects:
        if name != AMOUNTS:
            cause = [*doubts_on(invoice, name), Flagged(FlagCode.AMBIGUOUS, None, "")][0]
            clear_doubts(invoice, name)
            withhold(invoice, name, Flagged(cause.code, cause.raw, question.ask))


def _test(writer: SourceWriter, condition: str | CodeCondition) -> Read:
    code = new_code()
    code.add(f"return {writer.condition(code, condition)}")
    return code.build()


def _may_hold(test: Read, record: Node, found: Found) -> bool:
    """Whether the condition is true or cannot be evaluated, as with a wrong namespace."""
    try:
        return bool(test(record, found))
    except Flagged:
        return True


def has_seller_in_key(definition: Definition) -> bool:
    """Whether `document_key` includes the seller's tax id.

    By default it does only if the mapping requires that id, since a correction may otherwise omit
    the id and get a different key from its bill.
    """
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
    """Make the `scac` field optional if the mapping has a top-level `scac` to fall back on."""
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
            # A default on the source itself would not apply where its `when` is false.
            absent_is_zero = Source(path=[source], default="0")
            reader.add("amount", absent_is_zero, ADJUSTMENT.fields["amount"])
            reads.setdefault(name, []).append(reader.code().build())
    return reads


_readers: dict[tuple[bool, bool], WeakKeyDictionary[Mapping, InvoiceReader]] = defaultdict(
    WeakKeyDictionary
)


def reader_for(
    mapping: Mapping, for_slices: bool = False, doubts_point: bool = False
) -> InvoiceReader:
    """`doubts_point` is for rereading a record that turned out to have a decimal comma."""
    readers = _readers[for_slices, doubts_point]
    if mapping not in readers:
        alike = [reader for other, reader in readers.items() if other.plan == mapping.plan]
        readers[mapping] = alike[0] if alike else InvoiceReader(mapping, for_slices, doubts_point)
    return readers[mapping]
