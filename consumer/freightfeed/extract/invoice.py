"""Reading one record element as one canonical invoice."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from lxml import etree

from freightfeed.extract.conversions import Style
from freightfeed.extract.fields import Fields, Problems, Values
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.lines import LineSource
from freightfeed.extract.selectors import Needs, Selectors, Surroundings
from freightfeed.extract.shipments import ShipmentSource, shipment_of
from freightfeed.extract.trie import Found, Wanted
from freightfeed.extract.values import Scope
from freightfeed.mapping.canonical import INVOICE_FIELDS, SHIPMENT_FIELDS
from freightfeed.mapping.model import Definition, Source
from freightfeed.mapping.resolved import Mapping

AMOUNTS = tuple(name for name, kind in INVOICE_FIELDS.items() if kind == "amount")


class InvoiceReader:
    """A compiled mapping. It keeps nothing between records, so threads can share it."""

    def __init__(self, definition: Definition) -> None:
        self.wanted = Wanted()
        self.needs = Needs()
        selectors = Selectors(definition, self.needs)
        style = Style().under(definition)
        self._lines = [
            LineSource(source, definition, selectors, style, self.wanted)
            for source in definition.line_items
        ]
        self._shipments = [
            ShipmentSource(source, definition, selectors, style) for source in definition.shipments
        ]
        scope = Scope(
            selectors=selectors, lookups=definition.lookups, wanted=self.wanted, is_record=True
        )
        sources: dict[str, Source | None] = {str(n): s for n, s in definition.fields.items()}
        self._scac = definition.scac.upper() if definition.scac else None
        if self._scac and (own := sources.get("scac")):
            sources["scac"] = own.model_copy(update={"default": self._scac})
        self._fields = Fields(sources, INVOICE_FIELDS, scope, style)
        self._consolidated_fields = self._fields.without(SHIPMENT_FIELDS)
        self._negate = scope.condition(definition.negate_when) if definition.negate_when else None
        self._no_lines = None
        if not all(source.optional for source in definition.line_items):
            where = " or ".join(source.each for source in definition.line_items)
            self._no_lines = Flagged(FlagCode.MISSING, None, f"no element at {where}")
        self._has_ranges = bool(self._fields.ranges) or any(s.fields.ranges for s in self._lines)
        skip_when, record_type = definition.skip_when, definition.shape.record_type
        self.skips = selectors.compile(skip_when, "boolean({})") if skip_when else None
        self.record_type = record_type and selectors.compile(record_type, "normalize-space({})")

    def read(
        self, record: etree._Element, found: Found, around: Surroundings, problems: Problems
    ) -> Values:
        """The invoice, with amounts as millionths and dates as days. Adds to `problems`."""
        if self._shipments:
            invoice, indexes = self._with_shipments(record, found, around, problems)
        else:
            invoice, indexes = self._fields.read(record, found, around, problems), {}
            invoice["shipments"] = []
        if invoice["scac"] is None and not (problems and _is_flagged("scac", problems)):
            invoice["scac"] = self._scac
        owners = self._add_lines(invoice, record, found, around, problems, indexes)
        negated = self._negate is not None and self._sign(invoice, record, found, around, problems)
        if invoice["document_type"] is None and not (
            problems and _is_flagged("document_type", problems)
        ):
            invoice["document_type"] = "credit_note" if negated else "invoice"
        if self._has_ranges:
            flagged = {name for name, _ in problems}  # A lone shipment's range was checked.
            problems += (p for p in self._fields.out_of_range(invoice) if p[0] not in flagged)
            for index, (line, fields) in enumerate(zip(invoice["line_items"], owners, strict=True)):
                problems += _within(f"line_items[{index}]", fields.out_of_range(line))
        return invoice

    def _add_lines(
        self,
        invoice: Values,
        record: etree._Element,
        found: Found,
        around: Surroundings,
        problems: Problems,
        indexes: dict[etree._Element, int],
    ) -> list[Fields]:
        """Returns the fields that read each line, if any ranges are to be checked."""
        lines: list[Values] = []
        owners: list[Fields] = []
        own: Problems = []
        missed = False
        for source in self._lines:
            elements = source.find(record, found, around)
            fields = source.fields
            for element, inner in elements:
                line = fields.read(element, inner, around, own)
                if indexes:
                    line["shipment_index"] = shipment_of(element, indexes)
                if own:
                    problems += _within(f"line_items[{len(lines)}]", own)
                    own.clear()
                lines.append(line)
            if self._has_ranges:
                owners += [fields] * len(elements)
            if not elements:
                missed |= _missed(source.check_namespace, record, "line_items", problems)
        if not lines and not missed and self._no_lines:
            problems.append(("line_items", self._no_lines))
        invoice["line_items"] = lines
        return owners

    def _with_shipments(
        self, record: etree._Element, found: Found, around: Surroundings, problems: Problems
    ) -> tuple[Values, dict[etree._Element, int]]:
        """The invoice, and the index of the shipment that each wrapper or run member is in."""
        shipments = next(filter(None, (s.read(record, around) for s in self._shipments)), None)
        if shipments and len(shipments) > 1:
            invoice = self._consolidated_fields.read(record, found, around, problems)
            invoice["shipments"] = [shipment.values for shipment in shipments]
            indexes: dict[etree._Element, int] = {}
            for index, shipment in enumerate(shipments):
                problems += _within(f"shipments[{index}]", shipment.problems)
                indexes |= dict.fromkeys(shipment.members, index)
            return invoice, indexes
        invoice = self._fields.read(record, found, around, problems)
        invoice["shipments"] = []
        if shipments:
            self._lift(shipments[0].values, shipments[0].problems, invoice, problems)
        else:
            self._miss_shipments(record, problems)
        return invoice, {}

    def _miss_shipments(self, record: etree._Element, problems: Problems) -> None:
        """With no shipment, a field that only shipments map is missing."""
        for source in self._shipments:
            _missed(source.check_namespace, record, "shipments", problems)
        at_top = self._fields.if_absent
        fields = (field for s in self._shipments for field in s.fields.if_absent.items())
        missing = {name: flag for name, flag in fields if flag and name not in at_top}
        problems += missing.items()

    @staticmethod
    def _lift(shipment: Values, own: Problems, invoice: Values, problems: Problems) -> None:
        """A lone shipment's values go to the top level, whose own sources fill its gaps."""
        for name, value in shipment.items():
            flags = [problem for problem in own if problem[0] == name]
            unreadable = any(flag.code != FlagCode.MISSING for _, flag in flags)
            if value is not None or unreadable:
                invoice[name] = value
                problems[:] = [problem for problem in problems if problem[0] != name] + flags
            elif invoice[name] is None and not _is_flagged(name, problems):
                problems += flags

    def _sign(
        self,
        invoice: Values,
        record: etree._Element,
        found: Found,
        around: Surroundings,
        problems: Problems,
    ) -> bool:
        """Negate a credit note's amounts. Where the sign is unknown, so is every amount."""
        assert self._negate is not None
        unknown = None
        try:
            if not self._negate(record, found, around):
                return False
        except Flagged as flag:
            unknown = flag.with_traceback(None)
        amounts = [(name, invoice, name) for name in AMOUNTS]
        for index, line in enumerate(invoice["line_items"]):
            amounts.append((f"line_items[{index}].amount", line, "amount"))
        for field, values, name in amounts:
            if values[name] and unknown:
                values[name] = None
                problems.append((field, unknown))
            elif values[name]:
                values[name] = -values[name]
        if unknown and not (invoice["document_type"] or _is_flagged("document_type", problems)):
            problems.append(("document_type", unknown))
        return unknown is None


def _is_flagged(name: str, problems: Problems) -> bool:
    return any(field == name for field, _ in problems)


def _within(owner: str, problems: Problems) -> Problems:
    return [(f"{owner}.{name}", flag) for name, flag in problems]


def _missed(
    check: Callable[[etree._Element], None] | None,
    record: etree._Element,
    field: str,
    problems: Problems,
) -> bool:
    try:
        if check:
            check(record)
    except Flagged as flag:
        problems.append((field, Flagged(flag.code, None, flag.hint)))
        return True
    return False


_readers: WeakKeyDictionary[Mapping, InvoiceReader] = WeakKeyDictionary()


def reader_for(mapping: Mapping) -> InvoiceReader:
    if mapping not in _readers:
        _readers[mapping] = InvoiceReader(mapping.definition)
    return _readers[mapping]
