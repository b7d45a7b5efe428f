"""The part of a draft that deals with credit notes, cancellations and copies.

The draft asks about every marker, and proposes a meaning if it knows the marker's words. Its code
lists have no default, so an unknown code stays flagged even if its question is deleted unanswered.
"""

import re
from dataclasses import replace
from typing import Any

from freightfeed.mapping.model import AMOUNTS
from freightfeed.onboarding.drafting.columns import Column
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.onboarding.drafting.markers import (
    CREDIT,
    INVOICE,
    NO,
    ORIGINAL,
    YES,
    Marker,
    codes_of,
    find_markers,
    is_own_part,
    meaning_of,
    text_list,
)
from freightfeed.onboarding.drafting.vocabulary import normalise
from freightfeed.onboarding.yaml_text import (
    DraftQuestion,
    comment,
    entry,
    examples,
    flow,
    indented,
    shortened,
)
from freightfeed.record.invoice import NOT_PAYABLE

_EVERYTHING = [AMOUNTS, "document_type", "purpose"]
_KINDS = "a credit note, a cancellation or a copy"
_EITHER_SIGN = entry("keep_negative_credits", True)


class DocumentKinds:
    def __init__(
        self, records: list[SampleNode], unmapped: list[Column], groups: list[str], is_table: bool
    ) -> None:
        """`groups` has the paths of the charges and the shipments."""
        self.questions: list[DraftQuestion] = []
        self._lookups: dict[str, dict[str, Any]] = {}
        self._negate_when: str | dict[str, Any] | None = None
        self._document_type: Any = None
        self._purposes: list[dict[str, str]] = []
        self._add_record_names({record.step for record in records})
        self.markers = find_markers(records, unmapped, is_table)
        add = {"type": self._add_type, "status": self._add_status, "flag": self._add_flag}
        for marker in self.markers:
            add.get(marker.form, self._add_other)(marker)
        self._add_unseen(records, groups)

    def lines(self) -> list[str]:
        """The mapping's top-level keys."""
        lines = []
        if self._negate_when:
            lines += [
                comment("A credit note comes out negative, whichever sign the carrier gives it."),
                entry("negate_when", self._negate_when),
                _EITHER_SIGN,
            ]
        if self._lookups:
            tables = [entry(name, table) for name, table in self._lookups.items()]
            why = comment("A code that is not listed is flagged. One listed as '' sets no purpose.")
            lines += [why, "lookups:", *indented(tables)]
        return lines

    def field_lines(self) -> list[str]:
        lines = [entry("document_type", self._document_type)] if self._document_type else []
        if self._purposes:
            why = comment("The first path with a value decides. By default it is an original.")
            sources = [f"- {flow(source)}" for source in self._purposes]
            lines += ["purpose:", *indented([why, "optional: true", "path:", *indented(sources)])]
        return lines

    def _add_record_names(self, names: set[str]) -> None:
        credits = sorted(name for name in names if "credit" in normalise(name).split())
        if credits:
            self._negate_when = " or ".join(f"self::{name}" for name in credits)
        for name in sorted(names.difference(credits)):
            # The element's name may show another kind of document, as in CancelledInvoice.
            if (kind := meaning_of(name)) not in (None, INVOICE, ORIGINAL):
                self._purposes.append({"value": str(kind), "when": f"self::{name}"})
                ask = f"Is every {shortened(name)} a {kind}?"
                self.questions.append(DraftQuestion("purpose", ask, ["purpose"], f"self::{name}"))

    def _add_type(self, marker: Marker) -> None:
        if self._negate_when:  # Credit notes are already known by their element's name.
            ordinary = [code for code in marker.ordinary if meaning_of(code) != CREDIT]
            self._add_other(replace(marker, ordinary=ordinary))
            return
        path, codes = marker.column.path, codes_of(marker.column)
        credits = [code for code, kind in codes.items() if kind == CREDIT]
        others = [code for code in codes if code not in credits]
        types = {CREDIT: CREDIT, "replacement": "correction", "cancellation": "correction"}
        self._lookups["document_type"] = {c: types.get(kind, INVOICE) for c, kind in codes.items()}
        self._document_type = {"path": path, "lookup": "document_type"}
        self._negate_when = {"path": path, "is": credits, "otherwise": others}
        table = self._add_purposes(marker)
        if {value.upper() for value in marker.column.values} - set(marker.ordinary):
            lists = f"`negate_when`, `lookups.document_type` and `lookups.{table}`"
            self._ask("document_type", marker, _EVERYTHING, f"List each code under {lists}.")

    def _add_status(self, marker: Marker) -> None:
        table = self._add_purposes(marker)
        advice = [f"List each code under `lookups.{table}`."]
        if any(meaning_of(value) in (None, CREDIT) for value in marker.column.values):
            self._ask("purpose", marker, _EVERYTHING, *advice, *self._sign_advice(marker))
        else:
            self._ask("purpose", marker, ["purpose"], *advice)

    def _add_purposes(self, marker: Marker) -> str:
        """Returns the name of the marker's table."""
        slug = re.sub("[^a-z0-9]+", "_", normalise(marker.column.own_path)) or "code"
        name = f"purpose_by_{slug}"
        name += f"_{len(self._lookups)}" * (name in self._lookups)
        codes = codes_of(marker.column).items()
        self._lookups[name] = {
            code: "" if code in marker.ordinary else kind
            for code, kind in codes
            if code in marker.ordinary or kind != CREDIT
        }
        self._purposes.append({"path": marker.column.path, "lookup": name})
        return name

    def _add_flag(self, marker: Marker) -> None:
        """Propose a purpose only for yes/no values. A number or date may refer to another bill."""
        values = {value.lower() for value in marker.column.values}
        is_yes_or_no = values and values <= {*YES, *NO}
        if marker.meaning == CREDIT:
            self._ask("negate_when", marker, _EVERYTHING, *self._sign_advice(marker))
        elif is_yes_or_no:
            # A copy of a replacement must not be paid, so the unpayable purposes are tested first.
            place = 0 if marker.meaning in NOT_PAYABLE else len(self._purposes)
            self._purposes.insert(place, {"value": str(marker.meaning), "when": marker.test})
            advice = f"`fields.purpose` takes it for a {marker.meaning}. Correct that if it is not."
            self._ask("purpose", marker, ["purpose"], advice)
        else:
            self._ask("purpose", marker, ["purpose"], *_purpose_advice(marker))

    def _add_other(self, marker: Marker) -> None:
        advice = [*self._sign_advice(marker), *_purpose_advice(marker)]
        self._ask("document_type", marker, _EVERYTHING, *advice)

    def _sign_advice(self, marker: Marker) -> list[str]:
        if self._negate_when:
            return ["If it marks credit notes, `negate_when` must cover it."]
        by_code = {"path": marker.column.path, "is": "CREDIT", "otherwise": "INVOICE"}
        return [
            "If it marks credit notes, add these at the top level, with the carrier's codes:",
            f"  {entry('negate_when', marker.test if marker.form == 'flag' else by_code)}",
            f"  {_EITHER_SIGN}",
        ]

    def _ask(self, name: str, marker: Marker, affects: list[str], *advice: str) -> None:
        column = marker.column
        ask = f"What do the values of {shortened(column.path)} mean? Does one mark {_KINDS}?"
        if marker.form == "flag":
            ask = f"Does {shortened(column.path)} mark this document as a {marker.meaning}?"
        # Headers can hold secrets, so only the values with a known meaning are shown from them.
        values = list(codes_of(column)) if column.path.startswith("..") else column.values
        shown = [f"The samples have {examples(values, 8)}."] if values else []
        self.questions.append(DraftQuestion(name, ask, affects, marker.test, [*shown, *advice]))

    def _add_unseen(self, records: list[SampleNode], groups: list[str]) -> None:
        """Ask about any element or attribute that is not in the samples, since it may be a mark."""
        parts, names = {"": None}, set[str]()
        for record in records:
            for path, node in record.walk():
                parent = path.rpartition("/")[0]
                if node.step != ".." and parent in parts:
                    names.add(node.step.removeprefix("@"))
                    if node.children and is_own_part(path) and path not in groups:
                        parts[path] = None
        places = " | ".join(f"{part}/{step}".lstrip("/") for part in parts for step in ("*", "@*"))
        known = text_list(sorted(re.sub(r".*'(.*)'.*", r"\1", name) for name in names) or [""])
        ask = f"Does the carrier mark {_KINDS} in a way that the samples do not show?"
        advice = ["Ask the carrier how it marks them, and set `negate_when` and `fields.purpose`."]
        affects = ["purpose"] if self._negate_when else _EVERYTHING
        when = f"({places})[local-name() != {known}]"
        self.questions.append(DraftQuestion("other_documents", ask, affects, when, advice))


def _purpose_advice(marker: Marker) -> list[str]:
    path = marker.column.path
    source = {"value": marker.meaning or "cancellation"}
    source["when"] = marker.test if marker.meaning else f"{path} = 'CODE'"
    return [
        "If it marks a cancellation or a copy, give `fields.purpose` a source such as:",
        f"  {entry('purpose', source | {'optional': True})}",
    ]
