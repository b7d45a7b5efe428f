"""What becomes of an operator's command. Each is safe to repeat."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from freightfeed.delivery import entries
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Delivery, Entry, Result
from freightfeed.delivery.intake import as_read, duplicate
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.outcomes import (
    closed,
    decided,
    judged,
    keep_baseline,
    publish,
    quarantine,
    to_judge,
)
from freightfeed.delivery.reading import Attempt, Extracted, Reader, StoredFile, bugs_refused
from freightfeed.delivery.work import Command
from freightfeed.errors import Reason, Refusal
from freightfeed.shape.accept import NotAcceptable, accept, relearn
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.comparison import Arrived
from freightfeed.shape.judge import faults_to_republish, judge


class _Declined(Refusal):
    """The command changes nothing: it cannot be carried out, or it already was."""

    def __init__(self, status: Literal["unchanged", "refused"], message: str) -> None:
        super().__init__(Reason.BAD_EVENT, message)
        self.status = status


def carry_out(command: Command, reader: Reader, ledger: Ledger, attempt: Attempt) -> Effect:
    key = entries.RESULT + command.id
    if ledger.get(key, Result):
        return Effect()
    entry = ledger.entry(command.delivery_id)
    effect, outcome = Effect(), entry.delivery.outcome if entry else None
    status: Literal["done", "unchanged", "refused"] = "done"
    try:
        if entry is None:
            raise _Declined("refused", "no such delivery is remembered")
        with bugs_refused():
            effect = _Case(command, entry, reader, ledger, attempt).decide()
        outcome = effect.delivery.outcome if effect.delivery else outcome
        message = _summary(effect.delivery)
        _update_latest(effect, command.delivery_id, ledger)
    except _Declined as declined:
        status, message = declined.status, declined.detail
    except Refusal as refusal:
        status, message = "refused", str(refusal)
    effect.writes[key] = Result(
        delivery_id=command.delivery_id,
        status=status,
        outcome=outcome,
        message=message,
        at=datetime.now(UTC),
        follow_ups=tuple(follow_up.id for follow_up in effect.follow_ups),
    )
    return effect


def _update_latest(effect: Effect, delivery_id: str, ledger: Ledger) -> None:
    """The carrier's latest delivery shows its new outcome, but keeps the time that it came."""
    if now := effect.delivery:
        key = entries.LATEST + (now.carrier or "")
        latest = ledger.get(key, Delivery)
        if latest and latest.delivery_id == delivery_id:
            effect.writes[key] = now.model_copy(update={"decided_at": latest.decided_at})


def _summary(delivery: Delivery | None) -> str:
    if delivery is None:
        return "its changes are now part of the baseline"
    if delivery.outcome == Outcome.PUBLISHED:
        flags = sum(delivery.flags.values())
        return f"published: {delivery.records} records, {flags} flags"
    return ": ".join(filter(None, (delivery.outcome, delivery.reason, delivery.detail)))


@dataclass(frozen=True, slots=True)
class _Case:
    command: Command
    entry: Entry
    reader: Reader
    ledger: Ledger
    attempt: Attempt

    @property
    def outcome(self) -> Outcome:
        return self.entry.delivery.outcome

    @property
    def carrier(self) -> str:
        return self.entry.delivery.carrier or ""

    @property
    def delivery(self) -> Delivery:
        """The delivery, marked with this command."""
        marks = {"decision": self.command.decision, "replay_id": self.command.replay_id}
        return self.entry.delivery.model_copy(update=marks)

    def decide(self) -> Effect:
        if self.command.rerun:
            return self._rerun()
        actions = {"accept": self._accept, "release": self._release, "discard": self._discard}
        return actions.get(self.command.decision.action, self._replay)()

    def _standing(self) -> str:
        if self.entry.closed_by:
            return f"its quarantine was closed by {self.entry.closed_by}"
        decision = self.entry.delivery.decision
        by = f" by {decision.by} at {decision.at:%Y-%m-%dT%H:%M:%SZ}" if decision else ""
        return f"it is {self.outcome}" if self.entry.is_open else f"already {self.outcome}{by}"

    def _discard(self) -> Effect:
        if not self.entry.is_open:
            published = self.outcome == Outcome.PUBLISHED
            raise _Declined("refused" if published else "unchanged", self._standing())
        delivery = decided(self.delivery, Outcome.DISCARDED)
        effect = Effect(delivery=delivery)
        effect.remember(Entry(delivery=delivery, since=delivery.decided_at), self.ledger)
        return effect

    def _release(self) -> Effect:
        if self.outcome != Outcome.HELD:
            published = self.outcome == Outcome.PUBLISHED
            raise _Declined("unchanged" if published else "refused", self._standing())
        return publish(self.delivery, self._read(), self.entry.changes, self.ledger)

    def _accept(self) -> Effect:
        command, entry = self.command, self.entry
        if self.outcome not in (Outcome.HELD, Outcome.PUBLISHED):
            raise _Declined("refused", f"{self._standing()}, so it has no shape to accept")
        if self.outcome == Outcome.PUBLISHED and (
            entry.relearned if command.relearn else entry.accepted or not entry.changes
        ):
            by = f"accepted by {entry.accepted.by}" if entry.accepted else "no changes to accept"
            raise _Declined("unchanged", f"already published; {by}")
        extracted = self._read()
        file = to_judge(self.delivery, extracted, seen_before=True)
        baseline = self._amended(file)
        if self.outcome == Outcome.HELD:
            effect = self._judged_again(extracted, baseline)
        else:
            if command.relearn:  # Judging the file is what learns it.
                baseline = judge(file, baseline).baseline
            effect = Effect(writes={entries.ENTRY + command.delivery_id: entry})
            keep_baseline(effect, self.carrier, baseline, self.ledger)
        key = entries.ENTRY + command.delivery_id
        now = effect.writes[key] or entry
        assert isinstance(now, Entry)
        # The files that were published before it still need their replay.
        changes = tuple(dict.fromkeys([*now.changes, *(c for c in entry.changes if c.earlier)]))
        marks = {"accepted": command.decision, "relearned": command.relearn, "changes": changes}
        effect.writes[key] = now.model_copy(update=marks)
        effect.follow_ups = self._reruns()
        return effect

    def _amended(self, file: Arrived) -> Baseline:
        baseline, named = self.ledger.baseline(self.carrier), self.command.on_purpose
        try:
            if self.command.relearn:
                return relearn(file, baseline, named)
            return accept(file, baseline, self.entry.changes, named)
        except NotAcceptable as refusal:
            raise _Declined("refused", refusal.message) from None

    def _reruns(self) -> list[Command]:
        held = sorted(
            (entry.delivery.arrived_at, entry.delivery.delivery_id)
            for entry in self.ledger.open_entries(self.carrier)
            if entry.delivery.outcome == Outcome.HELD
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

    def _rerun(self) -> Effect:
        if self.outcome != Outcome.HELD:
            raise _Declined("unchanged", self._standing())
        return self._judged_again(self._read(), self.ledger.baseline(self.carrier))

    def _judged_again(self, extracted: Extracted, baseline: Baseline) -> Effect:
        effect = judged(self.delivery, extracted, self.ledger, again_with=baseline)
        if effect.changes == self.entry.changes:
            effect.changes = ()
        return effect

    def _replay(self) -> Effect:
        if self.outcome == Outcome.PUBLISHED and self.command.republish:
            return self._republish()
        if not self.entry.is_open:
            raise _Declined("unchanged", self._standing())
        if self.outcome == Outcome.HELD:
            return self._judged_again(self._read(), self.ledger.baseline(self.carrier))
        return self._out_of_quarantine()

    def _republish(self) -> Effect:
        extracted = self._read()
        file = to_judge(self.delivery, extracted, seen_before=True)
        if faults := faults_to_republish(file, self.ledger.baseline(self.carrier)):
            raise _Declined("refused", f"not published again: {faults[0].summary}")
        effect = publish(self.delivery, extracted, self.entry.changes, self.ledger)
        update = {"delivery": effect.delivery, "since": datetime.now(UTC)}
        effect.remember(self.entry.model_copy(update=update), self.ledger)
        return effect

    def _out_of_quarantine(self) -> Effect:
        first = delivery = self.delivery
        if first.arrival is None:
            raise _Declined("refused", "its event is unreadable; send a new one, and discard this")
        self._check_versions()
        with self._fetch() as (uri, stored):
            delivery = as_read(first.model_copy(update={"uri": uri}), stored)
            try:
                effect = duplicate(delivery, self.ledger) or self._judged_anew(delivery, stored)
            except Refusal as refusal:
                effect = quarantine(delivery, refusal, self.entry.event or b"", self.ledger)
        if effect.delivery and delivery.delivery_id != first.delivery_id:
            effect.remember(closed(self.entry, effect.delivery), self.ledger)
            closes = tuple(dict.fromkeys((*effect.delivery.closes, first.delivery_id)))
            effect.delivery = effect.delivery.model_copy(update={"closes": closes})
        return effect

    def _judged_anew(self, delivery: Delivery, stored: StoredFile) -> Effect:
        return judged(delivery, self.reader.extract(stored, delivery, self.attempt), self.ledger)

    def _check_versions(self) -> None:
        """The operator must have seen the baseline and the mapping that are about to be used."""
        seen, ours = self.command.baseline_version, self.ledger.baseline(self.carrier).version
        if seen not in (None, ours):
            raise _Declined(
                "refused", f"the baseline is now version {ours}, not {seen}; look again"
            )
        theirs, loaded = self.command.mapping_version, self.reader.mapping(self.carrier).version
        if theirs not in (None, loaded):
            raise _Declined(
                "refused",
                f"the service runs mapping {loaded} and your registry has {theirs}; "
                "deploy the mapping and restart the service first",
            )

    def _read(self) -> Extracted:
        self._check_versions()
        with self._fetch() as (_, stored):
            return self.reader.extract(stored, self.delivery, self.attempt)

    @contextmanager
    def _fetch(self) -> Iterator[tuple[str, StoredFile]]:
        """The file, which must still have the bytes that were first read."""
        first, arrival = self.entry.delivery, self.entry.delivery.arrival
        assert arrival and first.uri
        if first.sha256:
            arrival = arrival.model_copy(update={"sha256": first.sha256, "etag": None})
        uri = self.reader.storage.resolve(first.uri)
        with self.reader.fetch(uri, arrival, self.attempt) as stored:
            yield (first.uri if first.sha256 else uri), stored
