"""A carrier's sample files, and the result that is expected of each."""

import json
import textwrap
from pathlib import Path
from typing import IO, Any

from freightfeed.delivery.local import Invoice, extract
from freightfeed.errors import Refusal
from freightfeed.json_form import as_json
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping

EXPECTED = ".expected.json"

_PROVENANCE = {"record_id", "repeat_of", "source", "ingested_at", "arrived_at", "carrier"}
_PROVENANCE |= {"audit_trace_id", "contract_version_id", "page_index", "page_count"}

Result = dict[str, Any]
"""Either `refused` with a reason, or `records` and, if there were any, the number `skipped`."""


def files_in(folder: Path) -> list[Path]:
    """Fixtures and expected files. Hidden files and Markdown notes are neither."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir()
        and path.suffix != ".md"
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def expected_file(fixture: Path) -> Path:
    return fixture.with_name(fixture.name + EXPECTED)


def write_result(fixture: Path, mapping: Mapping, limits: Limits, out: IO[str]) -> Refusal | None:
    """Write the fixture's Result as JSON, a record at a time. Returns the refusal, if any."""
    try:
        with (
            fixture.open("rb") as stored,
            extract(stored, fixture.name, mapping, limits) as (profiles, invoices),
        ):
            out.write('{\n  "records": [')
            for index, invoice in enumerate(invoices):
                out.write(",\n" if index else "\n")
                out.write(textwrap.indent(as_json(_stable_fields(invoice), 2), "    "))
            skipped = f',\n  "skipped": {profiles.skipped}' if profiles.skipped else ""
            out.write(f"\n  ]{skipped}\n}}\n")
    except Refusal as refusal:
        out.write(as_json({"refused": refusal.reason}, 2) + "\n")
        return refusal
    return None


def _stable_fields(invoice: Invoice) -> Invoice:
    """Drop the fields that differ between runs, and flags' hints, which a release may reword."""
    flags = [{key: flag[key] for key in ("field", "code", "raw")} for flag in invoice["flags"]]
    return {key: value for key, value in invoice.items() if key not in _PROVENANCE} | {
        "flags": flags
    }


def read_expected(fixture: Path) -> Result:
    """Raises ValueError, which says what is wrong with the expected file."""
    path = expected_file(fixture)
    try:
        result = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise ValueError(f"there is no {path.name}") from None
    except ValueError as error:
        raise ValueError(f"{path.name} is not JSON: {error}") from None
    if not isinstance(result, dict) or not (
        isinstance(result.get("records"), list) or isinstance(result.get("refused"), str)
    ):
        raise ValueError(f"{path.name} holds neither `records` nor `refused`")
    return result
