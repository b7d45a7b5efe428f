"""`freightfeed.Operator`: looking at a deployment, and deciding about its files."""

import uuid
from functools import partial
from typing import Any, overload

from freightfeed.api.deciding import (
    Discardable,
    Progress,
    Replayable,
    Report,
    checked_note,
    commands_for,
    signature,
    why_not_discarded,
    why_not_replayed,
)
from freightfeed.api.finding import Found, find
from freightfeed.api.selection import Selection, Time, Values, WhyNot, choose, period, values_of
from freightfeed.api.status import Overview, entry_of, overview_of
from freightfeed.delivery.commands.dry_run import DryRunReport
from freightfeed.delivery.explaining.quoting import plain
from freightfeed.delivery.state.entries import Entry
from freightfeed.delivery.state.work import Command, Decision
from freightfeed.errors import ConfigError, Reason
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.tools.operator import Snapshot, send_commands
from freightfeed.mapping.registry import Registry
from freightfeed.settings import load_settings

WAIT_SECONDS = 300


def _ignore(report: Report) -> None:
    pass


class Operator:
    """Each method does what the command of the same name does. See docs/python-api.md.

    Methods raise ConfigError for a wrong argument, id or setting, and Outage if Kafka cannot be
    reached. A decision raises NoAnswer if the service is silent for `timeout` seconds. If the
    service refuses a decision, nothing is raised, and the report's `succeeded` is False.
    """

    def __init__(
        self,
        bootstrap_servers: str | None = None,
        *,
        by: str | None = None,
        timeout: float = WAIT_SECONDS,
        **settings: Any,
    ) -> None:
        """`by` is recorded with each decision, and defaults to the login name.

        `settings` are the service's own, such as `topic_prefix`, `kafka` or `registry`. Each
        defaults to its FREIGHTFEED_ variable.
        """
        self.settings = load_settings(bootstrap_servers=bootstrap_servers, **settings)
        self._admin = Admin(Clients(self.settings))
        self._by, self._timeout = by, timeout

    @overload
    def status(self, *, carrier: str | None = None) -> Overview: ...
    @overload
    def status(self, delivery: str) -> Entry: ...
    def status(
        self, delivery: str | None = None, *, carrier: str | None = None
    ) -> Overview | Entry:
        """The replicas, the carriers and the open files, or all that is known of one delivery."""
        if delivery is None:
            return overview_of(self._admin, carrier)
        if carrier is not None:
            raise ConfigError("give a delivery or --carrier, not both")
        return entry_of(self._admin, delivery)

    def find(self, invoice_id: str, *, carrier: str | None = None) -> Found:
        """The records with this number, and which of them are payable."""
        return find(self._admin, invoice_id, carrier)

    def accept(
        self,
        delivery: str,
        *,
        field: Values = None,
        relearn: bool = False,
        note: str | None = None,
        progress: Progress = _ignore,
    ) -> Report:
        """Make a delivery's changes part of the baseline, and run the other held files again."""
        fields = tuple(map(plain, values_of(field) or ()))
        command = self._command("accept", note, relearn=relearn, on_purpose=fields)
        return self._decide(command, Selection(ids=(delivery,)), lambda entry: None, progress)

    def release(
        self, delivery: str, *, note: str | None = None, progress: Progress = _ignore
    ) -> Report:
        """Publish one held file as it is. The baseline stays as it is."""
        command = self._command("release", note)
        return self._decide(command, Selection(ids=(delivery,)), lambda entry: None, progress)

    def discard(
        self,
        delivery: Values = None,
        *,
        carrier: Values = None,
        reason: Values = None,
        outcome: Values = None,
        dry_run: bool = False,
        note: str | None = None,
        progress: Progress = _ignore,
    ) -> Report:
        """Close files without publishing them. A held file needs its id, or `outcome='held'`."""
        if delivery is None and carrier is None and reason is None:
            raise ConfigError("name deliveries, or choose files by --carrier or --reason")
        selection = Selection(
            ids=values_of(delivery),
            carriers=values_of(carrier),
            outcomes=values_of(outcome, Discardable),
            reasons=values_of(reason, Reason),
            only_open=delivery is None,
        )
        command, why_not = self._command("discard", note), partial(why_not_discarded, selection)
        return self._decide(command, selection, why_not, progress, dry_run=dry_run)

    def replay(
        self,
        delivery: Values = None,
        *,
        since: Time = None,
        until: Time = None,
        carrier: Values = None,
        outcome: Values = None,
        reason: Values = None,
        republish: bool = False,
        withdraw_all: bool = False,
        dry_run: bool = False,
        diff: bool = False,
        note: str | None = None,
        progress: Progress = _ignore,
    ) -> Report:
        """Read files again with today's mapping. With `diff`, say what that would change."""
        start, end = period(since, until)
        selection = Selection(
            ids=values_of(delivery),
            since=start,
            until=end,
            carriers=values_of(carrier),
            outcomes=values_of(outcome, Replayable),
            reasons=values_of(reason, Reason),
        )
        if selection == Selection():
            raise ConfigError(
                "choose files by --since, --until, --carrier, --outcome, --reason or --delivery"
            )
        if diff and not dry_run:
            raise ConfigError("--diff goes with --dry-run")
        if withdraw_all and not (republish or diff):
            raise ConfigError("--withdraw-all goes with --republish")
        command = self._command(
            "replay",
            note,
            replay_id=None if dry_run else uuid.uuid4().hex[:12],
            republish=republish or diff,
            withdraw_all=withdraw_all,
            reopen=Replayable.DISCARDED in (selection.outcomes or ()),
        )
        why_not = partial(why_not_replayed, command)
        if diff:
            return self._rehearse(command, selection, why_not, progress)
        return self._decide(command, selection, why_not, progress, dry_run=dry_run)

    def _command(self, action: str, note: str | None, **options: Any) -> Command:
        """The template for each chosen file's command. `_decide` adds the operator's name."""
        facts = {"action": action, "by": "", "at": self._admin.clock.now()}
        decision = Decision.model_validate(facts | {"note": checked_note(note)})
        return Command(id="", delivery_id="", decision=decision, **options)

    def _choose(self, selection: Selection, why_not: WhyNot) -> tuple[Report, Snapshot]:
        chosen, snapshot = choose(self._admin, selection, why_not)
        carriers = selection.carriers if selection.ids is None else None
        warnings = snapshot.warnings_about(carriers or ())
        return Report(deliveries=chosen, skipped=chosen.left_out(), warnings=warnings), snapshot

    def _decide(
        self,
        command: Command,
        selection: Selection,
        why_not: WhyNot,
        progress: Progress,
        *,
        dry_run: bool = False,
    ) -> Report:
        report, snapshot = self._choose(selection, why_not)
        if dry_run or not report.deliveries:
            progress(report)
            return report
        decision = command.decision.model_copy(update={"by": signature(self._by)})
        signed = command.model_copy(update={"decision": decision})
        commands = commands_for(report.deliveries, signed, snapshot, self.settings)
        report.replay_id = command.replay_id
        progress(report)
        for result in send_commands(self._admin, commands, self._timeout):
            report.results.append(result)
            report.done += 1
            progress(report)
        return report

    def _rehearse(
        self, command: Command, selection: Selection, why_not: WhyNot, progress: Progress
    ) -> Report:
        # Imported here, because it imports the storage drivers, which is slow.
        from freightfeed.api.rehearsal import rehearse

        carriers = Registry(self.settings.registry).each_carrier()
        report, _ = self._choose(selection, why_not)
        progress(report)

        def count() -> None:
            report.done += 1
            progress(report)

        report.diff = DryRunReport()
        if chosen := report.deliveries:
            report.diff = rehearse(self._admin, carriers, chosen, command.withdraw_all, count)
        return report
