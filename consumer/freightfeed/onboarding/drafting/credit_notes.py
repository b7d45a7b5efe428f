"""What the samples show about credit notes, whose amounts must come out negative."""

import re
from dataclasses import dataclass, field

from freightfeed.onboarding.drafting.columns import Column
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.onboarding.drafting.field_patterns import DOCUMENT_TYPE
from freightfeed.onboarding.drafting.value_types import amounts_by_mark
from freightfeed.onboarding.drafting.vocabulary import normalise
from freightfeed.onboarding.yaml_text import comment, entry, examples, question

# 380 and 381 are UN/EDIFACT's document codes.
_MEANINGS = {"invoice": "invoice|380", "credit_note": "credit( note| memo)?|381"}


@dataclass(frozen=True, slots=True)
class CreditNotes:
    lines: list[str]
    """For the top of the mapping."""
    field_lines: list[str] = field(default_factory=list)


def _meaning(code: str) -> str | None:
    return next(
        (kind for kind, said in _MEANINGS.items() if re.fullmatch(said, normalise(code))), None
    )


def credit_notes(
    records: list[SampleNode], columns: list[Column], total: Column | None
) -> CreditNotes:
    if rows := [row for row, record in enumerate(records) if "credit" in normalise(record.step)]:
        test = " or ".join(sorted({f"self::{records[row].step}" for row in rows}))
        kinds = [{"value": "credit_note", "when": test}, {"value": "invoice"}]
        sign = _sign_lines(rows, total, entry("negate_when", test))
        return CreditNotes(sign, [entry("document_type", kinds)])
    for column in columns:
        known = any(map(_meaning, column.values))
        if DOCUMENT_TYPE.is_certain(column.path) or (
            known and DOCUMENT_TYPE.is_possible(column.path)
        ):
            return _by_code(column, total)
    ask = question("negate_when: does the carrier send credit notes with positive amounts?")
    offers = [
        comment(entry("negate_when", {"path": c.path, "is": "CREDIT", "otherwise": "INVOICE"}))
        + f"  {comment(examples(c.values))}"
        for c in columns
        if DOCUMENT_TYPE.is_possible(c.path) and c.mostly(DOCUMENT_TYPE.fits) and c.path[:2] != ".."
    ]
    if offers:
        lead = "They would be read as charges. If this path marks them, put in its codes:"
        return CreditNotes([ask, comment(lead), *offers])
    return CreditNotes(
        [
            ask,
            comment("No path is known to mark one, so they would be read as charges. For example:"),
            comment("negate_when: {path: Type, is: CREDIT, otherwise: INVOICE}"),
        ]
    )


def _by_code(column: Column, total: Column | None) -> CreditNotes:
    table = {code.upper(): kind for code in column.values if (kind := _meaning(code))}
    credits = [code for code, kind in table.items() if kind == "credit_note"]
    others = [code for code in table if code not in credits]
    rule = entry("negate_when", {"path": column.path, "is": credits, "otherwise": others})
    rows = [row for row, cell in column.cells.items() if cell[0].upper() in credits]
    lines = [entry("lookups", {"document_type": table})]
    if unknown := [code for code in column.values if code.upper() not in table]:
        lines.insert(0, question(f"document_type: list what each code means: {examples(unknown)}."))
    if rows:
        lines += _sign_lines(rows, total, rule)
    else:
        lines += [
            comment("The sign of an unlisted type is unknown, so its amounts are flagged."),
            rule,
        ]
    source = {"path": column.path, "lookup": "document_type"}
    return CreditNotes(lines, [entry("document_type", source)])


def _sign_lines(rows: list[int], total: Column | None, rule: str) -> list[str]:
    texts = [text for row in rows for text in total.cells.get(row, ())] if total else []
    signs = {amount < 0 for text in texts for amount in amounts_by_mark(text).values() if amount}
    if signs == {True}:
        return [comment("The samples' credit notes are negative already.")]
    if signs == {False}:
        return [comment("The samples' credit notes have positive amounts."), rule]
    return [question("negate_when: if credit notes have positive amounts, add:"), comment(rule)]
