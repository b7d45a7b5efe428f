"""`freightfeed shape show`, `diff` and `backtest`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from freightfeed.cli.changes import show_changes
from freightfeed.cli.mappings.backtest import backtest
from freightfeed.cli.options import MAPPING_HELP, AsJson, InputFile, RegistryFolder, open_input
from freightfeed.cli.terminal import plain, show, show_table
from freightfeed.errors import ConfigError, Refusal
from freightfeed.extract.profile.counts import Profile, RecordProfile
from freightfeed.extract.reader import profile_file
from freightfeed.json_form import as_json
from freightfeed.mapping.registry import Registry
from freightfeed.mapping.resolved import Mapping
from freightfeed.settings import Settings, load_settings
from freightfeed.shape.changes import percent
from freightfeed.shape.diff import diff
from freightfeed.shape.judge import action_for
from freightfeed.shape.sizes import Size, rounded_size

app = typer.Typer(help="Profile and compare files, without Kafka.", no_args_is_help=True)

MappingName = Annotated[
    str | None, typer.Option("--mapping", "-m", metavar="MAPPING", help=MAPPING_HELP)
]
SHOWN_CODES = 10


@app.command("show", short_help="List a file's paths, fill rates and code lists.")
def show_profile(
    file: InputFile,
    mapping: MappingName = None,
    json: AsJson = False,
    registry: RegistryFolder = None,
) -> None:
    """List a file's paths; with a mapping, also its fill rates, magnitudes and code lists."""
    settings = load_settings(registry=registry)
    found = Registry(settings.registry).find(mapping) if mapping else None
    summary = _as_data(_profile(file, found, settings)[0])
    if json:
        show(as_json(summary, indent=2))
        return
    if found:
        show(f"Records: {summary['records']}, and {summary['skipped']} skipped")
    show(f"Namespaces: {plain(', '.join(uri or '(none)' for uri in summary['namespaces']))}")
    if summary["paths"]:
        show()
        heading = "Path outside the records" if found else "Path"
        show_table((heading, "Count"), ((row["path"], row["count"]) for row in summary["paths"]))
    _show_codes(summary["codes"])
    for name, part in summary["types"].items():
        show(f"\nRecords of type {plain(name)}: {part['records']}\n")
        show_table(
            ("Path", "Count", "Records", "Rate"),
            ((r["path"], r["count"], r["records"], percent(r["rate"])) for r in part["paths"]),
        )
        show()
        show_table(("Field", "Filled", "Rate", "Typical size"), map(_field_row, part["fields"]))
        _show_codes(part["codes"])


@app.command("diff")
def show_diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The file to compare with.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The file to judge.")],
    mapping: MappingName = None,
    json: AsJson = False,
    registry: RegistryFolder = None,
) -> None:
    """Compare two files' shapes. The exit status is 1 if NEW would be held.

    With a mapping, NEW is judged as the service would judge it, with all of OLD as the baseline.
    Without a mapping, every difference is listed, and any removed path would hold the file.
    """
    settings = load_settings(registry=registry)
    found = Registry(settings.registry).find(mapping) if mapping else None
    (before, old_format), (after, new_format) = (_profile(f, found, settings) for f in (old, new))
    if old_format is not new_format:
        raise ConfigError("the files are in different formats, which have separate baselines")
    changes = diff(before, after, new_format)
    action = action_for(changes)
    if json:
        listed = [change.model_dump(mode="json") for change in changes]
        show(as_json({"verdict": action, "changes": listed}, indent=2))
    else:
        show(f"Verdict: {action}")
        show_changes(changes)
    if action == "hold":
        raise typer.Exit(1)


app.command(short_help="Show which past files the service would have held.")(backtest)


def _profile(
    file: Path, mapping: Mapping | None, settings: Settings
) -> tuple[Profile, Mapping | None]:
    """The file's profile, and the mapping for the format that the file is in."""
    with open_input(file, settings.spool_dir) as stream:
        try:
            profiles = profile_file(stream, mapping, settings).by_format
        except Refusal as refusal:
            raise Refusal(refusal.reason, f"{file}: {refusal.detail}") from None
    if len(profiles) > 1:
        raise ConfigError(f"{file} has several formats; give one of them as --mapping")
    [(name, profile)] = profiles.items()
    return profile, mapping.of_format(name) if mapping else None


def _field_row(row: dict[str, Any]) -> tuple[object, ...]:
    sizes = ", ".join(f"{size:g} {currency}".strip() for currency, size in row["typical"].items())
    rate = None if row["rate"] is None else percent(row["rate"])
    return row["field"], f"{row['filled']} of {row['records']}", rate, sizes


def _show_codes(lists: dict[str, dict[str, int]]) -> None:
    def commonest(values: dict[str, int]) -> str:
        shown = [f"{value} ({count})" for value, count in values.items()][:SHOWN_CODES]
        more = len(values) - len(shown)
        return ", ".join(shown) + (f", and {more} more" if more else "")

    if lists:
        show()
        show_table(("Code list", "Values"), ((name, commonest(v)) for name, v in lists.items()))


def _as_data(profile: Profile) -> dict[str, Any]:
    return {
        "records": profile.records,
        "skipped": profile.skipped,
        "namespaces": sorted(profile.namespaces),
        "paths": [{"path": path, "count": count} for path, count in profile.envelope.items()],
        "codes": _codes_as_data(profile.envelope_codes),
        "types": {name: _type_as_data(seen) for name, seen in profile.types.items()},
    }


def _type_as_data(seen: RecordProfile) -> dict[str, Any]:
    paths = [
        {"path": path, "count": n.count, "records": n.records, "rate": n.records / seen.records}
        for path, n in seen.paths.items()
    ]
    fields = [
        {
            "field": field,
            "records": fill.records,
            "filled": fill.filled,
            "rate": fill.filled / fill.records if fill.records else None,
            "out_of_range": fill.out_of_range,
            "typical": {
                currency: rounded_size(Size.of_file(bins, seen.records).mean)
                for currency, bins in seen.magnitudes.get(field, {}).items()
            },
        }
        for field, fill in seen.fills.items()
    ]
    return {
        "records": seen.records,
        "paths": paths,
        "fields": fields,
        "codes": _codes_as_data(seen.codes),
    }


def _codes_as_data(lists: dict[str, Counter[str]]) -> dict[str, dict[str, int]]:
    return {name: dict(values.most_common()) for name, values in lists.items()}
