"""A first mapping for samples in no built-in format, which asks about what they leave open."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from freightfeed.errors import ConfigError
from freightfeed.inputs.table_columns import numbered_names
from freightfeed.limits import Limits
from freightfeed.mapping.model import AMOUNTS
from freightfeed.onboarding.drafting import conventions, groups
from freightfeed.onboarding.drafting.columns import Column, qualifiers_of
from freightfeed.onboarding.drafting.document_kinds import DocumentKinds
from freightfeed.onboarding.drafting.excerpt import Excerpt, take_excerpt
from freightfeed.onboarding.drafting.field_choice import (
    REQUIRED,
    Choice,
    choose_all,
    exceeds,
    is_identifier,
)
from freightfeed.onboarding.drafting.field_patterns import (
    INVOICE_PATTERNS,
    SHIPMENT_PATTERNS,
)
from freightfeed.onboarding.drafting.invoice_parts import parts_of_records, parts_of_rows
from freightfeed.onboarding.drafting.markers import is_own_part
from freightfeed.onboarding.drafting.record_element import RecordElement, find_record_elements
from freightfeed.onboarding.drafting.row_excerpt import RowExcerpt, take_rows
from freightfeed.onboarding.drafting.vocabulary import normalise
from freightfeed.onboarding.yaml_text import (
    UNDECIDED,
    DraftQuestion,
    comment,
    entry,
    examples,
    indented,
    offer,
    question_lines,
    shortened,
    todo,
)
from freightfeed.record.invoice import INVOICE, LINE_ITEMS
from freightfeed.xpath.parser import NAME

_KINDS = {name: field.kind for name, field in (INVOICE.values | LINE_ITEMS.values).items()}
_NUMERIC = ("amount", "weight", "number")
_MAX_CANDIDATES = 8
_MAX_UNMAPPED = 60


def draft_mapping(samples: list[Path], paths: Counter[str], limits: Limits) -> list[str]:
    """The lines of a mapping. `paths` has the number of times that each path is in the samples."""
    drafts = []
    # An invoice's header can look like a whole invoice. So if nothing adds up within the likeliest
    # element, the elements around it are tried.
    for element in find_record_elements(paths):
        for name in element.names:
            if not re.fullmatch(f"/?{NAME}(/{NAME})*", name):
                raise ConfigError(f"the element {name!a} has characters that no path may have")
        excerpt = take_excerpt(samples, element.names, limits)
        drafts.append(_Draft(element, excerpt, take_rows(samples, element, excerpt, limits)))
        if drafts[-1].totals:
            return drafts[-1].lines()
    return drafts[0].lines()


def _is_series(column: Column) -> bool:
    is_named = "series" in normalise(column.leaf).split()
    return is_named and is_own_part(column.own_path.lstrip("./"))


class _Draft:
    def __init__(self, element: RecordElement, excerpt: Excerpt, rows: RowExcerpt | None) -> None:
        self._element = element
        self._excerpt = excerpt
        self._rows = rows
        parts = parts_of_rows(rows) if rows else parts_of_records(excerpt.records)
        records = self._records = parts.records
        self._lines, self._shipments, self._columns = parts.lines, parts.shipments, parts.columns
        self._groups = [*self._lines, *filter(None, [self._shipments])]
        patterns = INVOICE_PATTERNS
        if not (self._shipments or rows):
            patterns = patterns | SHIPMENT_PATTERNS
        own = [column for column in self._columns if column.is_single or not rows]
        self._choices = choose_all(patterns, own, len(records))
        for name, choice in self._choices.items():
            # A bare Id or Date may be an envelope's, unless its element is clearly an invoice.
            if (
                not element.sure
                and choice.column
                and normalise(choice.column.own_path) in ("id", "date")
            ):
                self._choices[name] = Choice(None, [choice.column])
        self._sums, self._charged = parts.sums, parts.sums.of_charges(parts.charges)
        self.totals = {total.column.path: total for total in parts.sums.totals(parts.charges)}
        self._weigh_totals()
        self._total = self._choices["total_amount"].column
        self._numbers = conventions.number_notation(
            # A mere candidate may not be an amount, as in Version="1.0", so prefer mapped columns.
            self._of_kind(
                "amount", "weight", settled=bool(self._total or self._has_charge_amounts())
            )
        )
        mapped = [choice.column for choice in self._choices.values()]
        unmapped = [column for column in self._columns if column not in mapped]
        # Prefer a series in the invoice itself to one in a header.
        series = [column for column in unmapped if _is_series(column)]
        self._series = min(series, key=lambda column: column.path.count(".."), default=None)
        in_rows = self._paths_in_groups() if rows else set()
        unexplained = [c for c in unmapped if c not in series and c.path not in in_rows]
        apart = [] if rows else [group.each for group in self._groups]
        self._kinds = DocumentKinds(records, unexplained, apart, element.is_table)

    def _weigh_totals(self) -> None:
        """Keep the total that was chosen by its name only if the charges do not contradict it.

        Otherwise a person must choose, and the amounts that add up are offered first.
        """
        by_name = self._choices["total_amount"]
        named, explained = by_name.column, [total.column for total in self.totals.values()]
        agrees = named in explained or not explained
        if not (named and agrees) or any(exceeds(column, named) for column in explained):
            # An amount that does not add up may still be the total, if it is larger or named so.
            others = [column for column in by_name.columns if column not in explained]
            larger = [c for c in others if not explained or exceeds(c, explained[0])]
            certain = [c for c in others if INVOICE_PATTERNS["total_amount"].is_certain(c.own_path)]
            offers = [*(c for c in certain if c in larger), *explained, *certain, *larger]
            self._choices["total_amount"] = Choice(None, list({c.path: c for c in offers}.values()))
        # What is added to the charges to give the total is probably the tax.
        terms = [term for t in list(self.totals.values())[:1] for term in t.usual_terms]
        if added := [column for column in self._columns if f"+ {column.path}" in terms]:
            self._choices.setdefault("tax_amount", Choice(None, added))

    def _paths_in_groups(self) -> set[str]:
        """The paths that the charges and the shipments map, starting from the record."""
        return {
            f"{group.each}/{choice.column.path}"
            for group in self._groups
            for choice in group.choices.values()
            if choice.column
        }

    def lines(self) -> list[str]:
        questions = [
            *self._record_questions(),
            *self._series_questions(),
            *self._amount_questions(),
            *self._kinds.questions,
        ]
        sections = [
            question_lines(questions),
            self._record(),
            conventions.date_lines(self._of_kind("date")),
            self._numbers.lines,
            self._kinds.lines(),
            [
                "fields:",
                *indented(self._fields(self._choices, self._columns) + self._kinds.field_lines()),
            ],
            self._line_items(),
            self._shipment_lines(),
            self._placeholders(),
            self._shape(),
            self._unmapped(),
        ]
        return [line for section in sections if section for line in ("", *section)]

    def _of_kind(self, *kinds: str, settled: bool = False) -> list[Column]:
        """The columns for all fields of these kinds. `settled` leaves out mere candidates."""
        return [
            column
            for choices in (self._choices, *(group.choices for group in self._groups))
            for name, choice in choices.items()
            if _KINDS[name] in kinds and (choice.column or not settled)
            for column in choice.columns
        ]

    def _has_charge_amounts(self) -> bool:
        return any(group.choices["amount"].column for group in self._lines)

    def _record(self) -> list[str]:
        names, count = self._element.names, self._element.count
        what = "one row" if self._rows or self._element.is_table else "one invoice"
        lines = [comment(f"The element that holds {what}. The samples have {count}.")]
        if rivals := list(self._element.rivals.items())[:_MAX_CANDIDATES]:
            lines.append(todo("record: which of these is one invoice? List all that are."))
            lines += [offer("record", name, f"the samples have {n}") for name, n in rivals]
        lines.append(entry("record", names if len(names) > 1 else names[0]))
        cells = [cell.step for cell in self._excerpt.records[0].children if cell.step != ".."]
        if self._element.is_table and cells == numbered_names(len(cells)):
            why = "The columns have no titles, so they are called c1, c2 and so on."
            lines += [comment(why), "header: false"]
        if self._rows:
            why = "An invoice number repeats, so the rows that share one become one record."
            lines += [comment(why), entry("group_by", self._rows.key)]
        elif self._element.is_table and not self._choices["invoice_id"].column:
            keys = [c for c in self._columns if len(c.values) < len(c.cells) and is_identifier(c)]
            lines += [
                todo("group_by: if several rows make one invoice, name the column of its number."),
                *(offer("group_by", c.path, examples(c.values)) for c in keys[:_MAX_CANDIDATES]),
                comment("Paths under `fields` then start with row/, and charges are `each: row`."),
            ]
        if "" not in self._excerpt.namespaces:
            uris = {f"ns{index}": uri for index, uri in enumerate(self._excerpt.namespaces, 1)}
            lines += [
                comment("A record in another namespace is flagged."),
                entry("namespaces", uris),
            ]
        return lines

    def _record_questions(self) -> list[DraftQuestion]:
        ask = "Is the element under `record` one invoice? Its name does not say."
        is_settled = self._element.is_named or self._rows
        return [] if is_settled else [DraftQuestion("record", ask, ["purpose"])]

    def _series_questions(self) -> list[DraftQuestion]:
        if self._series is None:
            return []
        path = self._series.path
        ask = f"Is {shortened(path)} part of the invoice's number? Can two series share a number?"
        advice = [
            "If so, different invoices could be taken for repeats. To prevent that, keep:",
            f"  {entry('invoice_id', self._with_series(self._choices['invoice_id'].column))}",
        ]
        return [DraftQuestion("series", ask, ["invoice_id"], path, advice)]

    def _with_series(self, number: Column | None) -> dict[str, Any]:
        assert self._series is not None
        series: Any = self._series.path
        if len(self._series.cells) < len(self._records):
            series = {"path": series, "optional": True}
        return {"join": [series, number.path if number else UNDECIDED], "separator": "-"}

    def _amount_questions(self) -> list[DraftQuestion]:
        questions = []
        columns = self._of_kind("amount", settled=bool(self._total))
        texts = [text for column in columns for text in column.values]
        if texts and not any(re.search("[.,]", text) for text in texts):
            ask = "Are the amounts in cents? None in the samples has a decimal mark."
            advice = [
                f"The samples have {examples(texts)}.",
                "If they are cents, give each amount's source `implied_decimals: 2`.",
            ]
            questions.append(DraftQuestion("implied_decimals", ask, [AMOUNTS], advice=advice))
        elif self._numbers.mark is None and not all(map(conventions.proves_its_mark, columns)):
            ask = "Is the decimal mark of the amounts a point or a comma?"
            advice = ["Set `decimal_separator`, and delete `thousands_separator`."]
            questions.append(DraftQuestion("decimal_separator", ask, [AMOUNTS], advice=advice))
        tax, gaps = self._tax(), self._gaps()
        if tax and any(amount and gaps.get(row) == 0 for row, amount in self._taxes().items()):
            ask = "Does the total include the tax? It must, but it equals the charges alone."
            advice = ["If it does not, `add` the tax to it."]
            has_tax = f"translate({tax.path}, '0., ', '')"
            questions.append(DraftQuestion("total_amount", ask, ["total_amount"], has_tax, advice))
        return questions

    def _fields(self, choices: dict[str, Choice], columns: list[Column]) -> list[str]:
        return [line for name in choices for line in self._field(name, choices[name], columns)]

    def _field(self, name: str, choice: Choice, columns: list[Column]) -> list[str]:
        column = choice.column
        if column and _KINDS[name] in _NUMERIC and conventions.contradicts_itself(column):
            doubt = (
                f"{name}: {column.path} has both 1,234 and 1.234. Set `decimal_separator` for it."
            )
            return [todo(doubt), entry(name, UNDECIDED)]
        if column is None:
            found = "which of these is it?" if choice.candidates else "no path looks like it."
            if name == "total_amount":
                found += " It must include the tax."
            offers = [
                offer(name, self._source(name, each, columns), self._remark(name, each))
                for each in choice.candidates[:_MAX_CANDIDATES]
            ]
            if name == "total_amount":
                offers += self._total_from_rows()
            return [todo(f"{name}: {found}"), *offers, entry(name, UNDECIDED)]
        source = self._source(name, column, columns, optional=not choice.always)
        if name == "invoice_id" and self._series:
            source = self._with_series(column)
        lines = [f"{entry(name, source)}  {comment(self._remark(name, column))}"]
        if isinstance(source, dict) and source.get("unit") == UNDECIDED:
            doubt = "the samples give no unit. Write its path, or a constant: `unit: {value: kg}`."
            lines.insert(0, todo(f"{name}: {doubt}"))
        return lines

    def _total_from_rows(self) -> list[str]:
        if not self._rows or len(self._lines) > 1:
            return []
        [lines] = self._lines
        amounts = lines.choices["amount"].columns[:_MAX_CANDIDATES]
        paths = (f"{lines.each}/{column.path}".removesuffix("/.") for column in amounts)
        remark = "only if the file states no total, since a lost row then goes unnoticed"
        return [offer("total_amount", {"path": path, "pick": "sum"}, remark) for path in paths]

    def _source(
        self, name: str, column: Column, columns: list[Column], *, optional: bool = False
    ) -> str | dict[str, Any]:
        source: dict[str, Any] = {"path": column.path}
        if _KINDS[name] == "weight":
            source = conventions.weight_source(column, columns)
        if _KINDS[name] in _NUMERIC:
            own = conventions.own_notation(column)
            # If another value in the column proves the decimal mark, 1,234 is not ambiguous.
            if self._numbers.mixed or (len(own) == 1 and self._numbers.mark not in own.values()):
                source |= own
        if optional and name not in REQUIRED:
            source["optional"] = True
        return source if len(source) > 1 else column.path

    def _remark(self, name: str, column: Column) -> str:
        """The column's first values, and what a person should know before choosing it."""
        values, total = examples(column.values), self.totals.get(column.path)
        if not column.is_single:
            return f"{values}; it has several values, so narrow the path or set `pick`"
        if name != "total_amount" or total is None:
            return values
        formula = " ".join(["the charges", *total.usual_terms])
        count = f"{len(total.terms)} of {len(self._records)} invoice(s)"
        is_less = exceeds(self._choices[name].columns[0], column)
        return f"{values}; equals {formula} in {count}" + "; it may be a subtotal" * is_less

    def _group(self, group: groups.RepeatingGroup) -> list[str]:
        return [entry("each", group.each), *self._fields(group.choices, group.columns)]

    def _shipment_lines(self) -> list[str]:
        if self._shipments is None:
            return []
        each, *fields = self._group(self._shipments)
        merges = self._rows and "pro_number" in self._shipments.choices
        return ["shipments:", *indented([each, *["merge_by: pro_number"] * bool(merges), *fields])]

    def _placeholders(self) -> list[str]:
        choices = [self._choices, *(group.choices for group in self._groups)]
        is_any_mapped = any(choice.column for each in choices for choice in each.values())
        if is_any_mapped or not self._element.is_table:
            return []
        return [
            todo("extra: delete this once `fields` names a column."),
            comment("A mapping recognises its tables by their columns, so it must name some."),
            "extra:",
            *indented([entry(c.path, c.path) for c in self._columns[:_MAX_CANDIDATES]]),
        ]

    def _line_items(self) -> list[str]:
        if not self._lines:
            repeating = ", ".join(groups.repeating_paths(self._excerpt.records)[:_MAX_CANDIDATES])
            return [
                todo("line_items: no charges were found. Fill these in, or delete the key."),
                *([comment(f"These repeat: {repeating}")] if repeating else []),
                comment("If each charge has an element of its own, list them. For example:"),
                comment("line_items: [{each: Linehaul, amount: .}, {each: Fuel, amount: .}]"),
                "line_items:",
                *indented([entry("each", UNDECIDED), entry("amount", UNDECIDED)]),
            ]
        sources = [self._group(group) for group in self._lines]
        if len(sources) > 1:
            sources = [[f"- {each}", *indented(rest)] for each, *rest in sources]
        listed = [line for source in sources for line in source]
        lines, taxes = ["line_items:", *indented(listed)], self._taxes()
        if any(gap not in (0, taxes.get(row)) for row, gap in self._gaps().items()):
            lines.insert(0, todo("line_items: they do not add up to the total. Is one missing?"))
        elif not (self._rows or all(group.repeats or group.is_named for group in self._lines)):
            doubt = "is this element a charge? No invoice in the samples has more than one."
            lines.insert(0, todo(f"line_items: {doubt}"))
        return lines

    def _tax(self) -> Column | None:
        return self._choices.get("tax_amount", Choice(None)).column

    def _taxes(self) -> dict[int, int]:
        return self._sums.of_column(tax) if (tax := self._tax()) else {}

    def _gaps(self) -> dict[int, int]:
        """Each invoice's total less its charges, in cents."""
        totals = self._sums.of_column(self._total) if self._total else {}
        return {row: totals[row] - n for row, n in self._charged.items() if row in totals}

    def _shape(self) -> list[str]:
        apart = {group.each for group in self._groups}
        qualifiers = {
            path.rpartition("/")[2]: step
            for path, step in qualifiers_of(self._excerpt.records).items()
            if "*" not in path + step and path not in apart
        }
        if not qualifiers:
            return []
        why = comment("These codes tell same-named elements apart. A lost code is a shape change.")
        return ["shape:", *indented([why, entry("qualifiers", qualifiers)])]

    def _unmapped(self) -> list[str]:
        """List the paths that are not mapped, except those in headers, which can hold secrets."""
        used = {choice.column.path for choice in self._choices.values() if choice.column}
        used |= {marker.column.path for marker in self._kinds.markers}
        used |= {self._series.path} if self._series else set()
        used |= self._paths_in_groups()
        columns = {f"{g.each}/{c.path}": c for g in self._groups for c in g.columns}
        columns = {c.path: c for c in self._columns if c.path[:2] != ".."} | columns
        unused = [(path, column) for path, column in columns.items() if path not in used]
        # An attribute that is the same on many elements is syntax, not data.
        marks = Counter((c.leaf, *c.values) for _, c in unused if c.leaf[0] == "@")
        unused = [(path, c) for path, c in unused if marks[c.leaf, *c.values] < 3]
        lines = [comment(f"  {path}  {examples(c.values)}") for path, c in unused[:_MAX_UNMAPPED]]
        if len(unused) > _MAX_UNMAPPED:
            lines.append(comment("  and more, which `freightfeed shape show` lists"))
        return [comment("Other paths in the samples' records:"), *lines] if lines else []
