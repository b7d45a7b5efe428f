"""`freightfeed state`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.cli.connection import connect
from freightfeed.cli.options import BootstrapServers, TopicPrefix, open_input
from freightfeed.cli.output import private_output
from freightfeed.cli.terminal import plain, tell
from freightfeed.clock import iso_time
from freightfeed.delivery.explaining.wording import counted
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.backup import Backup, write_backup
from freightfeed.delivery.state.receipts import RECEIPTS
from freightfeed.delivery.state.scratch_table import scratch_table
from freightfeed.kafka.tools.exporting import export_state
from freightfeed.kafka.tools.importing import Import

app = typer.Typer(
    help="Export and import baselines and remembered deliveries.", no_args_is_help=True
)
_THINGS = {
    "baseline": entries.BASELINE_KEYS,
    "delivery": (entries.ENTRY,),
    "receipt page": (RECEIPTS,),
    "watch entry": (entries.WATCHED,),
    "waiting item": ("work", "arrivals"),
}


@app.command("export", short_help="Write the state, and the work that waits, to a file.")
def export_(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="- is standard output.")
    ],
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Write the state, and the work that waits, to a file that only you can read.

    For a backup, the service may be running. For a move, stop it first.
    """
    admin = connect(bootstrap_servers, topic_prefix)
    with private_output(output) as file, scratch_table(admin.settings.spool_dir) as scratch:
        header, messages = export_state(admin, scratch)
        contents = write_backup(file, header, messages)
    tell(f"Exported {_in_words(contents)}.")
    if header.was_running:
        tell("The service is running, so this is a backup. For a move, stop it and export again.")


@app.command("import", short_help="Write an export to topics that have no state.")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export; - is standard input.")],
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Write an export to new topics, which may have any number of partitions.

    Create them first, and start the service afterwards. The import is all or nothing.
    """
    admin = connect(bootstrap_servers, topic_prefix)
    spool_dir = admin.settings.spool_dir
    with open_input(file, spool_dir) as stream, scratch_table(spool_dir) as scratch:
        backup = Backup(stream)
        imported = Import(admin, backup, scratch).run()
    if imported is None:
        return tell("This export is imported already.")
    header = backup.header
    source = f"{plain(header.prefix)} as of {iso_time(header.taken_at)}"
    tell(f"Imported {_in_words(imported.contents)}, from {source}.")
    if imported.later_outcomes:
        later = counted(imported.later_outcomes, "later outcome")
        tell(f"That includes {later} from {admin.topic('deliveries')}.")
    elif imported.later_outcomes is None and header.was_running:
        tell(
            "The service was running during the export. Files that it published afterwards are not "
            "remembered, and would be published again if they were announced again."
        )
    return None


def _in_words(contents: Counter[str]) -> str:
    counts = {thing: sum(contents[kind] for kind in kinds) for thing, kinds in _THINGS.items()}
    return ", ".join(counted(count, thing) for thing, count in counts.items())
