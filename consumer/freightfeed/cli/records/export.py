"""`freightfeed export`."""

from freightfeed.api.selection import period
from freightfeed.cli.connection import connect
from freightfeed.cli.options import (
    STANDARD_STREAM,
    BootstrapServers,
    Carriers,
    Since,
    TopicPrefix,
    Until,
)
from freightfeed.cli.output import whole_output
from freightfeed.cli.records.output_format import FormatName, Output, TableName, form_for
from freightfeed.cli.terminal import plain, tell
from freightfeed.export.topic import TopicExport
from freightfeed.export.versions import Window


def export(
    format_name: FormatName = None,
    table: TableName = None,
    output: Output = STANDARD_STREAM,
    carrier: Carriers = None,
    since: Since = None,
    until: Until = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Write the invoices topic in the formats and tables of `parse`.

    Only the latest version of each record is written, and withdrawn records are left out. No
    offsets are committed.

    With --table payables, --since and --until go by when a file was read for publishing, and not by
    when it arrived. The table then has the changes to what is owed in that period, with a negative
    row for each earlier amount that no longer counts.
    """
    window = Window(*period(since, until))
    admin = connect(bootstrap_servers, topic_prefix)
    form = form_for(format_name, table, output, admin.settings.spool_dir)
    with whole_output(output) as out:
        summary = TopicExport(admin, carrier or (), window).write(form, out)
    for line in summary:
        tell(plain(line))
