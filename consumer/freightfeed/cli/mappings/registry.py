"""`freightfeed registry`."""

from pathlib import Path
from typing import Annotated

import typer

from freightfeed.cli.options import RegistryFolder
from freightfeed.cli.terminal import plain, show, tell
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json
from freightfeed.mapping.registry import Registry
from freightfeed.onboarding.check import CarrierCheck, check_registry, declared_questions
from freightfeed.onboarding.editor_schema import mapping_schema
from freightfeed.onboarding.fixtures import EXPECTED
from freightfeed.onboarding.new_carrier import NewCarrier, add_carrier
from freightfeed.settings import load_settings

app = typer.Typer(
    help="Draft and test carriers' mappings.", no_args_is_help=True, rich_markup_mode=None
)


@app.command(short_help="Test the mappings against their fixtures.")
def check(
    carriers: Annotated[
        list[str] | None, typer.Argument(metavar="CARRIER", help="Default: every carrier.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Rewrite the expected files, and say what changed.")
    ] = False,
    mappings_only: Annotated[
        bool,
        typer.Option(
            "--mappings-only", help="Only check that every mapping loads. It needs no fixtures."
        ),
    ] = False,
    registry: RegistryFolder = None,
) -> None:
    """Load the mappings, read their fixtures, and compare the records with the expected ones."""
    settings = load_settings(registry=registry)
    if mappings_only:
        if carriers or update:
            raise ConfigError("--mappings-only takes neither a carrier nor --update")
        _load_all(Registry(settings.registry))
        return
    reports = []
    for report in check_registry(
        Registry(settings.registry), carriers or [], settings, update=update
    ):
        _show_report(report)
        reports.append(report)
    wrong = sum(report.error is not None for report in reports)
    failed = sum(bool(report.failures) for report in reports)
    show(f"{len(reports) - wrong - failed} passed, {failed} failed, {wrong} with a wrong mapping.")
    if wrong or failed:
        raise typer.Exit(2 if wrong else 1)


def _load_all(registry: Registry) -> None:
    found = registry.each_carrier()
    for carrier, mapping in found.mappings.items():
        show(plain(f"{carrier}: version {mapping.version}"))
        for file, line, words in declared_questions(mapping):
            show(plain(f"  note: {file}:{line}: {words}"))
    for carrier, fault in found.broken.items():
        tell(plain(f"error: {carrier}: {fault}"))
    show(f"{len(found.mappings)} loaded, {len(found.broken)} with a wrong mapping.")
    if found.broken:
        raise typer.Exit(2)


def _show_report(report: CarrierCheck) -> None:
    if report.error:
        tell(plain(f"error: {report.error}"))
        return
    verdict = "FAILED" if report.failures else "ok"
    still_open = f", {report.questions} open question(s)" if report.questions else ""
    show(plain(f"{report.carrier}: {verdict}, {report.fixtures} fixture(s){still_open}"))
    kinds = {"failed": report.failures, "updated": report.updates, "note": report.notes}
    for kind, messages in kinds.items():
        for message in messages:
            show(plain(f"  {kind}: {message.summary}"))
            for detail in message.details:
                show(plain(f"    {detail}"))


@app.command(short_help="Add a carrier from its sample files.")
def init(
    carrier: Annotated[
        str, typer.Argument(metavar="ID", help="The carrier's id: its SCAC, if it has one.")
    ],
    samples: Annotated[
        list[Path], typer.Argument(metavar="SAMPLE", help="Files as the carrier sends them.")
    ],
    registry: RegistryFolder = None,
) -> None:
    """Add a carrier: recognise a built-in format or draft a mapping. Samples become fixtures."""
    settings = load_settings(registry=registry)
    added = add_carrier(Registry(settings.registry), carrier, samples, settings)
    for line in _summary(added, carrier):
        tell(plain(line))


def _summary(added: NewCarrier, carrier: str) -> list[str]:
    known, origin = added.built_in_formats, "is a draft"
    if known:
        verb = "lists the built-in formats" if known[1:] else "extends the built-in format"
        origin = f"{verb} {', '.join(known)}"
    lines = [f"Wrote {added.mapping_file}, which {origin}."]
    lines += [f"Left out {sample}: {reason}" for sample, reason in added.left_out]
    flagged = "with these flags:" if added.flags else "with no flags."
    lines.append(f"It reads {added.records} record(s) from the samples, {flagged}")
    lines += [f"  {flag} ({count})" for flag, count in added.flags.items()]
    unknown = added.balances["unknown"]
    lines.append(
        f"{added.balances['balanced']} of {added.records} sample invoice(s) balance"
        + (f"; {unknown} cannot be checked without a total and charges." if unknown else ".")
    )
    lines += ["", "Left to do:"]
    lines += [f"  {added.mapping_file}:{line}: {question}" for line, question in added.questions]
    return [
        *lines,
        f"  After any edit, run `freightfeed registry check {carrier} --update`.",
        f"  Compare {added.fixture_folder}/*{EXPECTED} with the carrier's own invoices.",
        "",
        "The samples are now fixtures. If they hold real names, prices or secrets, replace those",
        "before you commit: in the fixtures, their expected files and the mapping's comments.",
    ]


@app.command()
def schema() -> None:
    """Print the JSON Schema of a mapping file, for editors."""
    show(as_json(mapping_schema(), indent=2))
