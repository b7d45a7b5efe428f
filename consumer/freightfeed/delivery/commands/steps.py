"""Which step a command takes with its delivery, and the effect of each step."""

from dataclasses import dataclass
from typing import Literal

from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.files.baselines import baseline_for, combined_version
from freightfeed.delivery.files.duplicates import published_twin
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.intake import as_read, original, with_earlier_sequence
from freightfeed.delivery.files.outcomes import (
    State,
    decided,
    duplicate,
    ignored,
    judged,
    keep_baseline,
    publish,
    quarantine,
    to_judge,
)
from freightfeed.delivery.files.prepare import Extracted, Prepared
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Acceptance, Delivery, Entry, Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.work import Command
from freightfeed.delivery.transitions import READS_THE_FILE, Transition, event_of, step_for
from freightfeed.errors import Reason, Refusal
from freightfeed.shape.accept import NotAcceptable, accept, relearn
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.judge import faults_to_republish, judge

_MOST_ACCEPTANCES, _MOST_NAMED_CHANGES = 10, 10


class Declined(Refusal):
    """The command changes nothing, because it cannot be carried out or was carried out before."""

    def __init__(
        self, status: Literal["unchanged", "refused"], message: str, fields: tuple[str, ...] = ()
    ) -> None:
        super().__init__(Reason.BAD_EVENT, message)
        self.status = status
        self.fields = fields
        """The fields that the operator must name with `--field` for an accept to succeed."""


@dataclass(frozen=True, slots=True)
class CommandOnDelivery:
    """`step` says what to do, even before the file is prepared. `decide` gives the effect."""

    command: Command
    entry: Entry
    prepared: Prepared | None
    state: State

    @property
    def ledger(self) -> Ledger:
        return self.state.ledger

    @property
    def outcome(self) -> Outcome:
        return self.entry.delivery.outcome

    @property
    def carrier(self) -> str:
        return self.entry.delivery.carrier or ""

    @property
    def delivery(self) -> Delivery:
        """The delivery, with this command as its latest decision."""
        update = {"decision": self.command.decision, "replay_id": self.command.replay_id}
        return self.entry.delivery.model_copy(update=update)

    def step(self) -> Transition:
        """The step that `transitions` gives. Raises Declined if the command does not apply."""
        step = step_for(event_of(self.command, self.entry), self.entry)
        has_moved_on = self.entry.delivery.reason != Reason.UNKNOWN_CARRIER
        if step is Transition.UNCHANGED or (self.command.on_mapping and has_moved_on):
            raise Declined("unchanged", self._as_it_is())
        if step is Transition.REFUSED:
            accepts = self.command.decision.action == "accept"
            raise Declined("refused", self._as_it_is() + ", so it has no shape to accept" * accepts)
        seen, now = self.command.seen_as, self.entry.delivery.cause
        if seen not in (None, now):
            raise Declined("refused", f"it is now {now}, not {seen}; look again")
        if step is Transition.ACCEPT and self.outcome == Outcome.PUBLISHED:
            self._check_anything_is_left_to_accept()
        if step is Transition.JUDGE and self.entry.delivery.arrival is None:
            raise Declined(
                "refused",
                "its event is unreadable; announce the file again, and discard this delivery",
            )
        if step is Transition.JUDGE and self._ignoring_pattern():
            return Transition.IGNORE
        if step in READS_THE_FILE and self._published_copy():
            return Transition.DUPLICATE
        if step in READS_THE_FILE:
            self._check_versions()
        return step

    def decide(self) -> Effect:
        prepared = self.prepared
        # If the file cannot be read, the command is refused and the entry stays as it is. There is
        # one exception: a quarantined file gets the new reason if the file could be fetched, or if
        # it was only waiting for its carrier's mapping.
        if prepared and prepared.refusal:
            is_news = prepared.sha256 or self.command.on_mapping
            if not (is_news and self.step() is Transition.JUDGE):
                raise prepared.refusal
        steps = {
            Transition.JUDGE: self._out_of_quarantine,
            Transition.REJUDGE: lambda: self._judged_again({}),
            Transition.ACCEPT: self._accept,
            Transition.PUBLISH: self._publish,
            Transition.REPUBLISH: self._republish,
            Transition.DISCARD: self._discard,
            Transition.DUPLICATE: self._close_as_duplicate,
            Transition.IGNORE: self._ignore,
        }
        return steps[self.step()]()

    @property
    def extracted(self) -> Extracted:
        assert self.prepared and self.prepared.extracted
        return self.prepared.extracted

    def _ignoring_pattern(self) -> str | None:
        return ignoring_pattern(self.entry.delivery.uri or "", self.state.ignore)

    def _published_copy(self) -> Delivery | None:
        is_published = self.outcome == Outcome.PUBLISHED
        return None if is_published else published_twin(self.entry.delivery, self.ledger)

    def _ignore(self) -> Effect:
        effect = ignored(self.delivery, self._ignoring_pattern() or "", self.state)
        assert effect.delivery
        effect.remember(Entry(delivery=effect.delivery, since=self.state.now), self.ledger)
        return effect

    def _close_as_duplicate(self) -> Effect:
        twin = self._published_copy()
        assert twin
        effect = duplicate(self.delivery, twin, None, self.state)
        effect.close(self.entry)
        return effect

    def _as_it_is(self) -> str:
        if self.entry.closed_by:
            return f"it was closed by {self.entry.closed_by}"
        decision = self.entry.delivery.decision
        by = f" by {decision.by} at {decision.at:%Y-%m-%dT%H:%M:%SZ}" if decision else ""
        return f"it is {self.outcome}" if self.entry.is_open else f"already {self.outcome}{by}"

    def _discard(self) -> Effect:
        delivery = decided(self.delivery, Outcome.DISCARDED, self.state.now)
        effect = Effect(delivery=delivery)
        effect.remember(Entry(delivery=delivery, since=delivery.decided_at), self.ledger)
        return effect

    def _publish(self) -> Effect:
        return publish(self.delivery, self.extracted, self.entry.changes, self.state)

    def _check_anything_is_left_to_accept(self) -> None:
        entry = self.entry
        if entry.relearned if self.command.relearn else entry.accepted or not entry.changes:
            by = f"accepted by {entry.accepted.by}" if entry.accepted else "no changes to accept"
            raise Declined("unchanged", f"already published; {by}")

    def _accept(self) -> Effect:
        command, entry = self.command, self.entry
        files = self._files()
        # If the file has several formats, only those with a reported change are amended.
        concerned = {name: file for name, file in files.items() if self._reported(file)} or files
        baselines = {name: self._amended(name, file) for name, file in concerned.items()}
        if self.outcome == Outcome.HELD:
            effect = self._judged_again(baselines)
        else:
            effect = Effect(writes={entries.ENTRY + command.delivery_id: entry})
            for name, baseline in baselines.items():
                # A relearned baseline is empty. Judging the file adds the file to it.
                if command.relearn:
                    baseline = judge(files[name], baseline).baseline
                keep_baseline(effect, name, baseline, self.ledger.baseline(name))
        key = entries.ENTRY + command.delivery_id
        now = effect.writes[key] or entry
        assert isinstance(now, Entry)
        # Keep the changes that name earlier files, so that `status` still offers their replay.
        changes = tuple(dict.fromkeys([*now.changes, *(c for c in entry.changes if c.earlier)]))
        update = {"accepted": command.decision, "relearned": command.relearn, "changes": changes}
        acceptances = (*entry.acceptances, self._acceptance())[-_MOST_ACCEPTANCES:]
        update |= {"acceptances": acceptances, "refused": None}
        effect.writes[key] = now.model_copy(update=update)
        effect.follow_ups = self._reruns()
        return effect

    def _acceptance(self) -> Acceptance:
        changes = tuple((change.kind.value, change.path) for change in self.entry.changes)
        return Acceptance(
            decision=self.command.decision,
            relearned=self.command.relearn,
            fields=self.command.on_purpose,
            changes=changes[:_MOST_NAMED_CHANGES],
            more_changes=len(changes[_MOST_NAMED_CHANGES:]),
        )

    def _files(self) -> dict[str, FileToJudge]:
        return to_judge(self.delivery, self.extracted, self.ledger, seen_before=True)

    def _reported(self, file: FileToJudge) -> list[Change]:
        """The entry's changes in this file's format, or all if the carrier has only one format."""
        own = file.mapping.format
        return [c for c in self.entry.changes if not (own and c.format) or c.format == own]

    def _amended(self, name: str, file: FileToJudge) -> Baseline:
        baseline, named = baseline_for(name, file, self.ledger), self.command.on_purpose
        try:
            if self.command.relearn:
                return relearn(file, baseline, named)
            return accept(file, baseline, self._reported(file), named)
        except NotAcceptable as refusal:
            raise Declined("refused", str(refusal), (*named, *refusal.fields)) from None

    def _reruns(self) -> list[Command]:
        held = sorted(
            (entry.delivery.arrived_at, entry.delivery.delivery_id)
            for entry in self.ledger.open_entries(self.carrier, Outcome.HELD)
        )
        return [
            Command(
                id=f"{self.command.id}/{identity}",
                decision=self.command.decision,
                delivery_id=identity,
                rerun=True,
            )
            for _, identity in held
            if identity != self.command.delivery_id
        ]

    def _judged_again(self, amended: dict[str, Baseline]) -> Effect:
        assert self.prepared
        effect = judged(self.delivery, self.prepared, self.state, again_with=amended)
        if effect.changes == self.entry.changes:
            effect.changes = ()
        return effect

    def _republish(self) -> Effect:
        for name, file in self._files().items():
            if faults := faults_to_republish(file, baseline_for(name, file, self.ledger)):
                raise Declined("refused", f"not published again: {faults[0].summary}")
        effect = self._publish()
        assert effect.publication and effect.delivery
        if effect.publication.withdraws_all and not self.command.withdraw_all:
            problem = "not published again: the mapping would withdraw every record of the file"
            raise Declined("refused", f"{problem}; if you mean that, add --withdraw-all")
        effect.remember(self.entry.republished(effect.delivery), self.ledger)
        return effect

    def _out_of_quarantine(self) -> Effect:
        first, prepared = self.delivery, self.prepared
        assert prepared
        delivery = as_read(first, prepared) if prepared.sha256 else first
        delivery = with_earlier_sequence(delivery, self.ledger)
        repeated = original(delivery, prepared, self.state)
        if repeated and repeated.delivery_id != first.delivery_id:
            effect = duplicate(delivery, repeated, prepared, self.state)
            assert effect.delivery
            if not (first.claimed_sha256 or first.delivery_id in effect.delivery.closes):
                found = f"the file there now is {repeated.delivery_id}, already {repeated.outcome}"
                raise Declined(
                    "refused", f"{found}; if that is the file that was meant, discard this delivery"
                )
        elif prepared.refusal:
            effect = quarantine(delivery, prepared.refusal, self.entry.event or b"", self.state)
        else:
            effect = judged(delivery, prepared, self.state)
        assert effect.delivery
        if effect.delivery.duplicate_of or delivery.delivery_id != first.delivery_id:
            effect.close(self.entry)
        return effect

    def _check_versions(self) -> None:
        """The operator must have seen the baseline and the mapping that are about to be used."""
        baselines = map(self.ledger.baseline, self.ledger.baseline_names(self.carrier))
        seen, ours = self.command.baseline_version, combined_version([b.version for b in baselines])
        if seen not in (None, ours):
            raise Declined("refused", f"the baseline is now version {ours}, not {seen}; look again")
        theirs = self.command.mapping_version
        if self.carrier not in self.state.carriers.mappings:
            raise self.state.unknown_carrier(self.carrier)
        loaded = self.state.carriers.mappings[self.carrier].version
        if theirs not in (None, loaded):
            raise Declined(
                "refused",
                f"the service runs mapping {loaded} and your registry has {theirs}; "
                "deploy the mapping, or wait until it has arrived",
            )
