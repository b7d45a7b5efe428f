"""`freightfeed shape backtest`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.api.backtest import JudgedFile, judge_in_turn
from freightfeed.cli.changes import show_changes
from freightfeed.cli.folders import files_in
from freightfeed.cli.options import MAPPING_HELP, AsJson, RegistryFolder
from freightfeed.cli.terminal import plain, progress_bar, show
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json
from freightfeed.mapping.registry import Registry
from freightfeed.settings import load_settings


def backtest(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILES_OR_FOLDER", help="One carrier's past files.")
    ],
    mapping: Annotated[str, typer.Option("--mapping", "-m", metavar="MAPPING", help=MAPPING_HELP)],
    json: AsJson = False,
    registry: RegistryFolder = None,
) -> None:
    """Show which of a carrier's past files the service would have held or refused.

    The test starts with no baseline, and nobody accepts a held file. Files are read in the order
    given. A folder's files are read by modification time, which counts as their arrival, and then
    by name. The exit status is 1 if any file is held or refused.
    """
    settings = load_settings(registry=registry)
    found = Registry(settings.registry).find(mapping)
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    results = []
    with progress_bar("Judging") as progress:
        for result in judge_in_turn(files, found, settings):
            results.append(result)
            progress(len(results) / len(files))
    counts = Counter(result.verdict for result in results)
    totals = {
        "published": counts["unchanged"] + counts["warn"],
        "warned": counts["warn"],
        "held": counts["hold"],
        "refused": counts["refused"],
    }
    if json:
        show(as_json(totals | {"files": [_as_data(result) for result in results]}, indent=2))
    else:
        _show(results)
        show(
            "{0} file(s): {published} published ({warned} with a warning), {held} held, "
            "{refused} refused.".format(len(results), **totals)
        )
    if totals["held"] or totals["refused"]:
        raise typer.Exit(1)


def _files(path: Path) -> list[Path]:
    files = files_in(path)
    for file in files:
        if file.problem:
            raise ConfigError(f"cannot read {file.path}: {file.problem}")
    # Times are rounded to the minute, so that the files of a copied folder stay sorted by name.
    return sorted((file.path for file in files), key=lambda file: file.stat().st_mtime // 60)


def _as_data(result: JudgedFile) -> dict[str, object]:
    changes = [change.model_dump(mode="json") for change in result.changes]
    facts = {"file": result.file, "verdict": result.verdict, "records": result.records}
    return facts | {"changes": changes, "refusal": result.refusal}


def _show(results: list[JudgedFile]) -> None:
    """Files that are held for the same causes are shown once."""
    groups: dict[object, list[JudgedFile]] = {}
    for result in (result for result in results if result.verdict != "unchanged"):
        causes = frozenset((c.kind, c.path) for c in result.changes if c.action == "hold")
        groups.setdefault(causes or result.file, []).append(result)
    for first, *others in groups.values():
        show(f"{first.verdict}: {plain(first.file)}")
        if first.refusal:
            show(f"  {plain(first.refusal)}")
        show_changes(first.changes)
        if others:
            show("\nHeld for the same reason:")
            show("\n".join(f"  {plain(other.file)}" for other in others))
        show()
