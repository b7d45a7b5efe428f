"""Which files a decision is for, and the commands that ask the service to carry it out."""

import getpass
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from freightfeed.api.selection import Chosen, Selection
from freightfeed.delivery.commands.dry_run import DryRunOutcome, DryRunReport
from freightfeed.delivery.explaining.quoting import plain
from freightfeed.delivery.files.baselines import combined_version
from freightfeed.delivery.state.entries import Entry, Outcome, Result
from freightfeed.delivery.state.work import Command
from freightfeed.delivery.transitions import Transition, event_of, step_for
from freightfeed.errors import ConfigError
from freightfeed.kafka.tools.operator import Snapshot
from freightfeed.mapping.registry import Registry, load_mapping
from freightfeed.settings import Settings

_LONGEST_NAME, _LONGEST_NOTE = 200, 1000
_GOOD_DRY_RUN_OUTCOMES = {DryRunOutcome.REPUBLISHED, DryRunOutcome.PUBLISHED, DryRunOutcome.CLOSED}
_WHY_NOT_REPLAYED = {
    Outcome.PUBLISHED: "published already; --republish includes them",
    Outcome.DISCARDED: "discarded; --outcome discarded reopens them",
    Outcome.IGNORED: "ignored",
}


class Discardable(StrEnum):
    HELD = "held"
    QUARANTINED = "quarantined"


class Replayable(StrEnum):
    PUBLISHED = "published"
    HELD = "held"
    QUARANTINED = "quarantined"
    DISCARDED = "discarded"


@dataclass(slots=True, kw_only=True)
class Report:
    """What a decision chose, and what has become of it so far."""

    deliveries: Chosen
    """The chosen files as they were before the decision, in the order of their arrival."""
    skipped: dict[str, int]
    """How many of the files that were asked for were left out, by reason."""
    warnings: list[str]
    replay_id: str | None = None
    results: list[Result] = field(default_factory=list)
    """A result for each file. An accept also has one for each other held file that it ran again."""
    diff: DryRunReport | None = None
    done: int = 0
    """How many files have a result, or have been compared for the diff."""

    @property
    def succeeded(self) -> bool:
        """True if nothing was refused and no file stays open. For a diff, this is a forecast."""
        if self.diff:
            return self.diff.files.keys() <= _GOOD_DRY_RUN_OUTCOMES
        return not any(map(_has_failed, self.results))


Progress = Callable[[Report], None]
"""Called once the files are chosen and before anything is sent, and then after each file."""


def _has_failed(result: Result) -> bool:
    waits = result.status == "done" and result.outcome in (Outcome.HELD, Outcome.QUARANTINED)
    return result.status == "refused" or waits


def why_not_discarded(selection: Selection, entry: Entry) -> str | None:
    """Spare a held file unless its id or `--outcome held` is given, since its invoices are owed."""
    is_asked_for = selection.ids or Outcome.HELD in (selection.outcomes or ())
    is_spared = entry.delivery.outcome == Outcome.HELD and not is_asked_for
    return "held; give their ids, or add --outcome held" if is_spared else None


def why_not_replayed(command: Command, entry: Entry) -> str | None:
    """Why the service would decline to replay the file, or None. Such a file gets no command."""
    if step_for(event_of(command, entry), entry) is Transition.UNCHANGED:
        return _WHY_NOT_REPLAYED.get(entry.delivery.outcome, "replaced by a later delivery")
    return None if entry.delivery.arrival else "unreadable events, which name no file"


def signature(by: str | None) -> str:
    try:
        return plain(by or getpass.getuser())[:_LONGEST_NAME]
    except (KeyError, OSError):
        raise ConfigError("this user has no login name; say who decides with --by") from None


def checked_note(note: str | None) -> str | None:
    if note and len(note) > _LONGEST_NOTE:
        raise ConfigError(f"--note may have at most {_LONGEST_NOTE:,} characters")
    return plain(note) if note else None


def commands_for(
    chosen: Chosen, template: Command, snapshot: Snapshot, settings: Settings
) -> Iterator[tuple[Command, str, int]]:
    """A copy of `template` for each file, with the file's carrier and partition.

    Each command carries the versions of the baseline and mapping that the operator saw, and the
    service refuses it if they have changed. A mapping that does not load raises ConfigError at
    once, before any command has been sent.
    """
    action = template.decision.action
    carriers = {delivery.carrier or "" for delivery in chosen}
    mappings = {} if action == "discard" else _mapping_versions(carriers, settings)
    baselines = {
        carrier: combined_version([baseline.version for baseline in own.values()])
        for carrier in carriers
        if action != "replay" and (own := snapshot.baselines_of(carrier))
    }

    def commands() -> Iterator[tuple[Command, str, int]]:
        for delivery, partition in chosen.with_partitions():
            carrier = delivery.carrier or ""
            own = {
                "id": uuid.uuid4().hex,
                "delivery_id": delivery.delivery_id,
                "baseline_version": baselines.get(carrier),
                "mapping_version": mappings.get(carrier),
                "seen_as": delivery.cause if action == "discard" else None,
            }
            yield template.model_copy(update=own), carrier, partition

    return commands()


def _mapping_versions(carriers: set[str], settings: Settings) -> dict[str, str]:
    # The default, ./registry, is not used, because it may belong to another deployment.
    if "registry" not in settings.model_fields_set:
        return {}
    files = Registry(settings.registry).require_carrier_files()
    return {name: load_mapping(path).version for name, path in files.items() if name in carriers}
